package sdk

// Generic code is compiled in the job's own package. There the compiler can inline a function of a
// package that the job does not import only if this one has inlined it too. So this function, which
// is never called or linked, has all that a job runs compiled here once.
func inlineInJobs(earlier *Job[int, int]) Runnable {
	return Collect(Lookup(earlier, func(_ *Task[string, int], found *Index[int, int], key int) error {
		_, _ = found.Get(key)
		return nil
	}))
}

var _ = inlineInJobs
