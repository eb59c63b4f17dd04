package yarnrpc

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
)

// ErrMalformedID matches the error for text that is no ID.
var ErrMalformedID = errors.New("malformed ID")

var (
	jobPattern     = regexp.MustCompile(`^(?:job|application)_(\d{1,18})_(\d{1,9})$`)
	attemptPattern = regexp.MustCompile(`^attempt_(\d{1,18})_(\d{1,9})_([mr])_(\d{1,9})_(\d{1,9})$`)
)

// number converts digits that a pattern has matched.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// ParseJob reads the ID of a job, or of its YARN application.
func ParseJob(text string) (ids.Job, error) {
	match := jobPattern.FindStringSubmatch(text)
	if match == nil {
		return ids.Job{}, fmt.Errorf("%w %q: want a cluster job's, such as job_1700000000000_0001", ErrMalformedID, text)
	}
	return ids.Job{Cluster: match[1], Number: number(match[2])}, nil
}

// ParseAttempt reads the ID of a task attempt.
func ParseAttempt(text string) (ids.Attempt, error) {
	match := attemptPattern.FindStringSubmatch(text)
	if match == nil {
		return ids.Attempt{}, fmt.Errorf("%w %q: want an attempt's, such as attempt_1700000000000_0001_m_000000_0", ErrMalformedID, text)
	}
	job := ids.Job{Cluster: match[1], Number: number(match[2])}
	return ids.Attempt{Task: ids.Task{Job: job, IsMap: match[3] == "m", Number: number(match[4])}, Number: number(match[5])}, nil
}

// ApplicationName returns YARN's name for a job.
func ApplicationName(job ids.Job) string {
	return fmt.Sprintf("application_%s_%04d", job.Cluster, job.Number)
}

// A JobID is an ids.Job as MapReduce sends it.
type JobID struct {
	Application ids.Job `pb:"1"`
	Number      int     `pb:"2"`
}

// A TaskID is an ids.Task as it is sent.
type TaskID struct {
	Job    JobID `pb:"1"`
	Type   int   `pb:"2"`
	Number int   `pb:"3"`
}

// An AttemptID is an ids.Attempt as it is sent.
type AttemptID struct {
	Task   TaskID `pb:"1"`
	Number int    `pb:"2"`
}

const mapType, reduceType = 1, 2

func taskType(isMap bool) int {
	if isMap {
		return mapType
	}
	return reduceType
}

// NewAttemptID converts an ID to be sent.
func NewAttemptID(a ids.Attempt) AttemptID {
	return AttemptID{TaskID{JobID{a.Task.Job, a.Task.Job.Number}, taskType(a.Task.IsMap), a.Task.Number}, a.Number}
}

func (id TaskID) task() ids.Task {
	return ids.Task{Job: id.Job.Application, IsMap: id.Type == mapType, Number: id.Number}
}

func (id AttemptID) attempt() ids.Attempt {
	return ids.Attempt{Task: id.Task.task(), Number: id.Number}
}

// A MasterID names one try at an application.
type MasterID struct {
	Application ids.Job `pb:"1"`
	Attempt     int     `pb:"2"`
}

// A ContainerID names a container. Above its 40 bits of sequence number, Number holds the number
// of times that the ResourceManager has restarted.
type ContainerID struct {
	Master MasterID `pb:"2"`
	Number int64    `pb:"3"`
}

func (id ContainerID) String() string {
	job, epoch := id.Master.Application, ""
	if id.Number>>40 > 0 {
		epoch = fmt.Sprintf("e%02d_", id.Number>>40)
	}
	return fmt.Sprintf("container_%s%s_%04d_%02d_%06d", epoch, job.Cluster, job.Number, id.Master.Attempt, id.Number&(1<<40-1))
}
