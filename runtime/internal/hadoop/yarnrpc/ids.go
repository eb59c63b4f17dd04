package yarnrpc

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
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

func encodeApplicationID(job ids.Job) pb.Builder {
	return pb.Builder{}.Int(1, int64(job.Number)).Int(2, int64(number(job.Cluster)))
}

func decodeApplicationID(m pb.Message) ids.Job {
	return ids.Job{Cluster: strconv.FormatInt(m.Int(2), 10), Number: int(m.Int(1))}
}

func encodeJobID(job ids.Job) pb.Builder {
	return pb.Builder{}.Message(1, encodeApplicationID(job)).Int(2, int64(job.Number))
}

const mapType, reduceType = 1, 2

func taskType(isMap bool) int64 {
	if isMap {
		return mapType
	}
	return reduceType
}

func encodeAttemptID(attempt ids.Attempt) pb.Builder {
	task := pb.Builder{}.Message(1, encodeJobID(attempt.Task.Job)).Int(2, taskType(attempt.Task.IsMap)).Int(3, int64(attempt.Task.Number))
	return pb.Builder{}.Message(1, task).Int(2, int64(attempt.Number))
}

func decodeTaskID(m pb.Message) ids.Task {
	return ids.Task{Job: decodeApplicationID(m.Message(1).Message(1)), IsMap: m.Int(2) == mapType, Number: int(m.Int(3))}
}

func decodeAttemptID(m pb.Message) ids.Attempt {
	return ids.Attempt{Task: decodeTaskID(m.Message(1)), Number: int(m.Int(2))}
}

// decodeContainerID returns a container's name. Above its 40 bits of sequence number, the ID holds
// the number of times that the ResourceManager has restarted.
func decodeContainerID(m pb.Message) string {
	job, id := decodeApplicationID(m.Message(2).Message(1)), m.Int(3)
	epoch := ""
	if id>>40 > 0 {
		epoch = fmt.Sprintf("e%02d_", id>>40)
	}
	return fmt.Sprintf("container_%s%s_%04d_%02d_%06d", epoch, job.Cluster, job.Number, m.Message(2).Int(2), id&(1<<40-1))
}
