package security

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
)

// A nameRule is DEFAULT, or RULE:[components:format](filter)s/from/to/g/L.
type nameRule struct {
	isDefault     bool
	components    int
	format        string
	filter, from  *regexp.Regexp
	to            string
	global, lower bool
}

type nameRules []nameRule

var (
	ruleSyntax  = regexp.MustCompile(`^(?:DEFAULT|RULE:\[(\d+):([^\]]*)\](?:\(([^)]*)\))?(?:s/([^/]*)/([^/]*)/(g)?)?)/?(L)?\s*`)
	placeholder = regexp.MustCompile(`\$(\d+)`)
)

func parseNameRules(text string) (nameRules, error) {
	var rules nameRules
	for text = strings.TrimSpace(text); text != ""; {
		parts := ruleSyntax.FindStringSubmatch(text)
		if parts == nil {
			return nil, fmt.Errorf("setting %s has a rule that is not valid, at %.60q", setting.NameRules, text)
		}
		text = text[len(parts[0]):]
		rule := nameRule{isDefault: parts[1] == "", format: parts[2], global: parts[6] != "", lower: parts[7] != ""}
		rule.components, _ = strconv.Atoi(parts[1])
		rule.to = placeholder.ReplaceAllString(parts[5], "$${$1}")
		var err error
		if parts[3] != "" {
			rule.filter, err = regexp.Compile("^(?:" + parts[3] + ")$")
		}
		if parts[4] != "" && err == nil {
			rule.from, err = regexp.Compile(parts[4])
		}
		if err != nil {
			return nil, fmt.Errorf("setting %s, rule %s: %w", setting.NameRules, strings.TrimSpace(parts[0]), err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

// shorten maps a principal to a user name. Where no rule applies it takes the first component, and
// leaves it to the servers, which may have rules that this client's files lack, to refuse it.
func (rules nameRules) shorten(principal, defaultRealm string) string {
	name, realm, hasRealm := strings.Cut(principal, "@")
	components := strings.Split(name, "/")
	if !hasRealm {
		return components[0]
	}
	for _, rule := range rules {
		if rule.isDefault && realm == defaultRealm {
			break
		}
		if short, ok := rule.apply(realm, components); ok {
			return short
		}
	}
	return components[0]
}

func (r nameRule) apply(realm string, components []string) (string, bool) {
	if r.components != len(components) {
		return "", false
	}
	values := append([]string{realm}, components...)
	name := placeholder.ReplaceAllStringFunc(r.format, func(reference string) string {
		if n, err := strconv.Atoi(reference[1:]); err == nil && n < len(values) {
			return values[n]
		}
		return reference
	})
	if r.filter != nil && !r.filter.MatchString(name) {
		return "", false
	}
	if r.from != nil && r.global {
		name = r.from.ReplaceAllString(name, r.to)
	} else if r.from != nil {
		if match := r.from.FindStringSubmatchIndex(name); match != nil {
			name = name[:match[0]] + string(r.from.ExpandString(nil, r.to, name, match)) + name[match[1]:]
		}
	}
	if r.lower {
		name = strings.ToLower(name)
	}
	return name, true
}

// ExpandPrincipal puts the host of address, a host or host:port, in the place of _HOST. An empty
// or wildcard host means this machine.
func ExpandPrincipal(principal, address string) string {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	if host == "" || host == "0.0.0.0" {
		host, _ = os.Hostname()
	}
	return strings.Replace(principal, "/_HOST", "/"+strings.ToLower(host), 1)
}
