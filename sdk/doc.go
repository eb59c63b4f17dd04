// Package sdk is all that a job's author needs. A job is an ordinary Go program whose main
// function describes the job and calls [Serve]:
//
//	func main() {
//		words := sdk.Map(tokenize).Merge(func(a, b int64) int64 { return a + b })
//		sdk.Serve(sdk.Reduce(words, total))
//	}
//
// Types are inferred, and a mapper that does not fit its reducer does not compile. Strings,
// []byte, numbers, bool and struct{} are stored as Hadoop's Writables, and structs as Avro.
//
// # Rules
//
//   - The binary is started by the submitter and again for the tasks, so main must describe
//     the same job every time. Values that vary from run to run belong in a [Param].
//   - One process calls user code from one goroutine at a time, unless [Mapped.Concurrent] says
//     otherwise. A package variable behind sync.Once can hold a table across splits.
//   - User code may keep whatever it is handed, and may change whatever it has emitted. A kept
//     string pins the batch of about 256 KiB that it was cut from; strings.Clone lets that go.
//   - Strings hold a file's raw bytes, whether or not they are valid UTF-8.
//   - A key's values arrive in input order, unless [Mapped.SortValues] says otherwise.
//   - Methods that configure a [Mapped] or a [Job] return a changed copy.
package sdk
