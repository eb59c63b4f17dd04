//go:build race

package gate

// The race detector would not know that stopping the world orders memory.
const raceDetector = true
