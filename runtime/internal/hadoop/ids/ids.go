// Package ids holds Hadoop's names for jobs, tasks and attempts.
package ids

import "fmt"

// A Job is named by its cluster (the ResourceManager's start time, or "local" and a number) and
// its place in that cluster's sequence. As a message it is YARN's ID of the job's application.
type Job struct {
	Cluster string `pb:"2,decimal"`
	Number  int    `pb:"1"`
}

func (j Job) String() string { return "job_" + j.suffix() }

func (j Job) suffix() string { return fmt.Sprintf("%s_%04d", j.Cluster, j.Number) }

// A Task is one map or reduce of a job.
type Task struct {
	Job    Job
	IsMap  bool
	Number int
}

func (t Task) String() string { return "task_" + t.suffix() }

// Letter is "m" for a map and "r" for a reduce.
func (t Task) Letter() string {
	if t.IsMap {
		return "m"
	}
	return "r"
}

func (t Task) suffix() string { return fmt.Sprintf("%s_%s_%06d", t.Job.suffix(), t.Letter(), t.Number) }

// An Attempt is one try at a task.
type Attempt struct {
	Task   Task
	Number int
}

func (a Attempt) String() string { return fmt.Sprintf("attempt_%s_%d", a.Task.suffix(), a.Number) }
