package cluster

import (
	"context"
	"iter"

	internalconf "github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/runtime/conf"
	"github.com/howdah/howdah/runtime/internal/schedule/yarn"
	"github.com/howdah/howdah/runtime/storage"
)

// A Verdict is the outcome of one check.
type Verdict string

// After a Warning jobs can still run, but with some loss or risk. After a Fault they cannot.
const (
	OK      = Verdict(yarn.OK)
	Warning = Verdict(yarn.Warning)
	Fault   = Verdict(yarn.Fault)
)

// A Finding is the result of one check.
type Finding struct {
	Subject string  `json:"subject"`
	Verdict Verdict `json:"verdict"`
	// Detail says what was found, and how to mend what is wrong.
	Detail string `json:"detail"`
}

// Diagnose checks the configuration, the login, HDFS, YARN and the shuffle service, without running
// a job. It passes over a check that an earlier fault has made pointless.
func Diagnose(ctx context.Context, c *conf.Configuration) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		fs, err := storage.New(c.Settings())
		if err != nil {
			yield(Finding{"configuration", Fault, err.Error()})
			return
		}
		defer func() { _ = fs.Close() }()
		for found := range yarn.Diagnose(ctx, fs, (*internalconf.Configuration)(c)) {
			if !yield(Finding{found.Subject, Verdict(found.Verdict), found.Detail}) {
				return
			}
		}
	}
}

// DiagnosePath checks the store that holds a path, with or without a scheme: its mount table, bucket,
// erasure coding and encryption key, and that it can be read.
func DiagnosePath(ctx context.Context, c *conf.Configuration, path string) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		for found := range yarn.DiagnosePath(ctx, c.Settings(), path) {
			if !yield(Finding{found.Subject, Verdict(found.Verdict), found.Detail}) {
				return
			}
		}
	}
}
