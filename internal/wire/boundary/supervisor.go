package boundary

// A Supervisor is a service in the host's own process whose tasks run other programs.
type Supervisor interface {
	// Awaited describes the program that the latest task was waiting for, if any.
	Awaited() string
	// Wait returns once a task that was cancelled has ended its programs.
	Wait()
}
