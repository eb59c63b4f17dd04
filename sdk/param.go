package sdk

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/howdah/howdah/internal/wire/param"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/engine"
)

// ParamType lists the types that a [Param] can have.
type ParamType interface {
	string | bool | int | int64 | float64 | time.Duration
}

// A Param is a value that the user gives with -p NAME=VALUE. Declare it with [Job.Uses].
type Param[T ParamType] struct {
	name, usage string
	fallback    T
	required    bool
}

// NewParam returns a parameter with a default.
func NewParam[T ParamType](name string, fallback T, usage string) *Param[T] {
	return &Param[T]{name: name, usage: usage, fallback: fallback}
}

// RequiredParam returns a parameter that the user must give.
func RequiredParam[T ParamType](name, usage string) *Param[T] {
	return &Param[T]{name: name, usage: usage, required: true}
}

// Name returns the parameter's name.
func (p *Param[T]) Name() string { return p.name }

// Get returns the parameter's value.
func (p *Param[T]) Get(task Scope) T {
	return attached[T](task, p, "parameter", p.name)
}

func attached[T any](scope Scope, attachment Attachment, kind, name string) T {
	c := scope.context()
	value, ok := c.attached[attachment].(T)
	if !ok {
		c.run.Break(fmt.Errorf("the job has not declared its %s %q; pass it to the job's Uses method", kind, name))
	}
	return value
}

func (p *Param[T]) declaration() protocol.Param {
	declared := protocol.Param{Name: p.name, Type: strings.ToLower(reflect.TypeFor[T]().Name()), Usage: p.usage, Required: p.required}
	if !p.required {
		declared.Default = fmt.Sprint(p.fallback)
	}
	return declared
}

func (p *Param[T]) describe(job *protocol.Job) { job.Params = append(job.Params, p.declaration()) }

func (p *Param[T]) open(c *Context) any {
	if value := engine.Must(param.Value(p.declaration(), c.Settings())); value != nil {
		return value
	}
	return p.fallback
}
