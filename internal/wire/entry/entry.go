// Package entry lets the howdah command reach the task host, which lies under runtime/internal,
// through a function that is no part of the API because it takes a type from here.
package entry

// A Process is how the command was started.
type Process struct{ Args []string }
