package sdk

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/sdk/internal/engine"
)

// An Output is a further output of a job, with types of its own, that mappers and reducers alike
// can write to, in any step. Its files are called NAME-m-00000 or NAME-r-00000, or before the last step
// NAME-step1-m-00000. They are made on first use, and appear with the main output. If that is Parquet,
// CSV or JSON, they lie in _outputs/NAME, where its readers do not look. Declare it with [Job.Uses].
type Output[K, V any] struct{ name, format string }

// NewOutput returns a named output, in the format of the job's main output. The name holds only
// ASCII letters and digits, as in Hadoop.
func NewOutput[K, V any](name string) *Output[K, V] { return &Output[K, V]{name: name} }

// Format returns a copy of the output with a format of its own. Declare and use that copy.
func (o *Output[K, V]) Format(format string) *Output[K, V] {
	return &Output[K, V]{name: o.name, format: format}
}

// Name returns the output's name.
func (o *Output[K, V]) Name() string { return o.name }

// Emit outputs one record.
func (o *Output[K, V]) Emit(task Scope, key K, value V) { o.sink(task).Emit(key, value) }

// EmitTo outputs one record to a folder below the output folder, as [Task.EmitTo] does.
func (o *Output[K, V]) EmitTo(task Scope, folder string, key K, value V) {
	o.sink(task).EmitTo(folder, key, value)
}

func (o *Output[K, V]) sink(task Scope) *engine.Sink[K, V] {
	return attached[*engine.Sink[K, V]](task, o, "output", o.name)
}

func (o *Output[K, V]) describe(job *protocol.Job) {
	last := &job.Steps[len(job.Steps)-1]
	last.Outputs = append(last.Outputs, protocol.Output{Name: o.name, Format: o.format})
}

func (o *Output[K, V]) open(c *Context) any { return engine.NewSink[K, V](c.run, o.name) }

// Folder returns "column=value" for [Task.EmitTo], spelled as Hive spells a partition, so that any
// value makes one safe folder name. Join several with "/".
func Folder(column, value string) string {
	if value == "" {
		value = "__HIVE_DEFAULT_PARTITION__"
	}
	return escapeForHive(column) + "=" + escapeForHive(value)
}

// escapeForHive also escapes the bytes that HDFS cannot store in a name.
func escapeForHive(text string) string {
	needsEscape := func(c rune) bool {
		return unicode.IsControl(c) || c == utf8.RuneError || strings.ContainsRune(`"#%'*/:=?\{[]^`, c)
	}
	if !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var escaped []byte
	for len(text) > 0 {
		c, size := utf8.DecodeRuneInString(text)
		for _, b := range []byte(text[:size]) {
			if needsEscape(c) {
				escaped = fmt.Appendf(escaped, "%%%02X", b)
			} else {
				escaped = append(escaped, b)
			}
		}
		text = text[size:]
	}
	return string(escaped)
}
