package main

import (
	"errors"
	"strconv"

	"github.com/howdah/howdah/runtime/job"
)

// reducersFlag is -r, which takes a number or "auto".
type reducersFlag struct{ spec *job.Spec }

func (f reducersFlag) Set(text string) error {
	f.spec.Reducers, f.spec.AutoReducers = nil, text == "auto"
	if f.spec.AutoReducers {
		return nil
	}
	count, err := strconv.ParseInt(text, 0, strconv.IntSize)
	if err != nil {
		return errors.New(`want a number or "auto"`)
	}
	f.spec.Reducers = new(int(count))
	return nil
}

// String gives the default, which pflag does not show.
func (reducersFlag) String() string { return "0" }

func (reducersFlag) Type() string { return "int" }
