package channel

// A Stage says what kind of code the plugin is running.
type Stage uint32

// The values are part of the plugin protocol.
const (
	StageIdle Stage = iota
	StageSetup
	StageMap
	StageCombine
	StageReduce
	StageCleanup
	StageInputFormat
	StageOutputFormat
	// StageCombineKey is StageCombine while the cursor holds the key.
	StageCombineKey
	// StageMapConcurrent is StageMap for several records at once, so that none can be blamed.
	StageMapConcurrent
	// StageDamage says that datums which the host has not checked are damaged.
	StageDamage
)

// A Cursor lies in shared memory. The plugin notes there what it is working on, with plain
// stores, so that the host can say so even after a hard crash, and can tell slow from stuck.
type Cursor struct {
	// Record counts the records of the current split, or of the reduce, from 1.
	Record uint64
	// Beats grows whenever user code emits, counts or reports progress.
	Beats uint64
	// Split counts the task's splits, from 1.
	Split uint32
	Stage Stage
	// KeySize is the full size of the key being reduced or combined, and Key is as much of it as fits.
	KeySize uint64
	Key     [2048]byte
}
