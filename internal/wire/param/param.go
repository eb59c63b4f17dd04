// Package param reads a job's parameters from its settings: in the submitter to refuse a wrong one,
// and in the job to use it.
package param

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/protocol"
)

// Value returns what settings give for p, as the Go type that p names, or nil if p is optional and
// not given. A type that only a later SDK knows is left as text.
func Value(p protocol.Param, settings formats.Settings) (value any, err error) {
	text, given := settings[setting.Params.Key+p.Name]
	switch {
	case !given && p.Required:
		return nil, fmt.Errorf("the job needs -p %s=VALUE: %s", p.Name, p.Usage)
	case !given:
		return nil, nil
	}
	switch trimmed := strings.TrimSpace(text); p.Type {
	case "bool":
		value, err = strconv.ParseBool(trimmed)
	case "int":
		value, err = strconv.Atoi(trimmed)
	case "int64":
		value, err = strconv.ParseInt(trimmed, 10, 64)
	case "float64":
		value, err = strconv.ParseFloat(trimmed, 64)
	case "duration":
		value, err = time.ParseDuration(trimmed)
	default:
		value = text
	}
	if err != nil {
		return nil, fmt.Errorf("the value of the parameter %s is no %s", p.Name, p.Type) // It may be a secret.
	}
	return value, nil
}
