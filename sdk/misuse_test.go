package sdk_test

import (
	"slices"
	"testing"
	"time"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

// calling returns a job that does work for each line.
func calling(work func(task *sdk.Task[string, int64])) *sdk.Job[string, int64] {
	return sdk.Collect(sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, _ string) error {
		work(task)
		return nil
	}))
}

type unfitSetup struct{ bracketing }

func (unfitSetup) Setup() {}

func TestMisuseExplainsItself(t *testing.T) {
	// No mistake in the job may pass for a bad record.
	try := func(job *sdk.Job[string, int64], more ...jobtest.Option) error {
		return failure(job, append(more, jobtest.Lines("a a"), jobtest.SkipBadRecords(9))...)
	}
	words, limit, extra := sdk.Map(tokenize), sdk.NewParam("limit", 3, "a limit"), sdk.NewOutput[string, int64]("extra")
	plain, toExtra := sdk.Collect(words), calling(func(task *sdk.Task[string, int64]) { extra.Emit(task, "a", 1) })
	toFolder := calling(func(task *sdk.Task[string, int64]) { task.EmitTo("x", "a", 1) }).Reducers(0)
	backwards := func(_ *sdk.Task[string, int64], _ string, first, second *sdk.Values[int64]) error {
		second.Next()
		first.Next()
		return nil
	}
	twice := func(_ *sdk.Task[string, int64], _ string, values *sdk.Values[int64]) error {
		_, _ = slices.Collect(values.All()), slices.Collect(values.All())
		return nil
	}
	pass := func(*sdk.Task[string, int64], string, int64) error { return nil }

	for want, err := range map[string]error{
		"collect the earlier side's values before":    try(sdk.Join(words, words, backwards)),
		"a join needs at least one reducer":           try(sdk.Join(words, words, backwards), jobtest.Reducers(0)),
		"on one side only":                            try(sdk.Join(words.TotalOrder(), words.TotalOrder(), backwards)),
		"can be read only once":                       try(sdk.Reduce(words, twice)),
		`not declared its parameter "limit"`:          try(calling(func(task *sdk.Task[string, int64]) { limit.Get(task) })),
		`the job has no parameter "limit"`:            try(plain, jobtest.Param(limit, 1)),
		`the value of the parameter limit is no int`:  try(plain.Uses(limit), jobtest.Setting("howdah.param.limit", "x")),
		"the job needs -p day=VALUE: the day to load": try(plain.Uses(sdk.RequiredParam[string]("day", "the day to load"))),
		`"limit" must be unique`:                      try(plain.Uses(limit, sdk.NewParam("limit", "", ""))),
		`not declared its output "extra"`:             try(toExtra),
		`"a/b" must be unique, hold only letters`:     try(plain.Uses(sdk.NewOutput[string, string]("a/b"))),
		"only the last step can write its main":       try(sdk.Collect(sdk.Then(toFolder, pass))),
		"this mapper's output goes to reducers":       try(calling(func(task *sdk.Task[string, int64]) { task.EmitTo("x", "a", 1) })),
		"pass it with --file PATH#table":              try(calling(func(task *sdk.Task[string, int64]) { task.SideFile("table") })),
		"set them on the Union":                       try(sdk.Collect(sdk.Union(words.Merge(add), words))),
		"a MapOnly job has no shuffle":                try(sdk.MapOnly(words.Merge(add))),
		"the Setup and Cleanup methods of":            try(sdk.Collect(sdk.MapWith(func() *unfitSetup { return new(unfitSetup) }))),
		"the mapper takes: string, int64":             try(sdk.Collect(sdk.Map(pass))),
		"the job needs --named-input left=PATH":       try(sdk.Collect(sdk.Union(words, words.From("left")))),
	} {
		wantError(t, err, want)
	}
}

func TestParamsOfEachType(t *testing.T) {
	text, flag := sdk.RequiredParam[string]("text", ""), sdk.NewParam("flag", false, "")
	ratio, wait, big := sdk.NewParam("ratio", 0.5, ""), sdk.NewParam("wait", time.Second, ""), sdk.NewParam[int64]("big", 1<<40, "")
	const awkward = " ${HOME} <a&b>\n"
	calls := 0
	job := calling(func(task *sdk.Task[string, int64]) {
		calls++
		equal(t, []any{text.Get(task), flag.Get(task), ratio.Get(task), wait.Get(task), big.Get(task)}, []any{awkward, true, 1e-7, 90 * time.Minute, int64(1 << 40)})
	}).Uses(text, flag, ratio, wait, big)
	jobtest.Run(t, job, jobtest.Lines("a"), jobtest.Param(text, awkward), jobtest.Param(flag, true), jobtest.Param(ratio, 1e-7), jobtest.Param(wait, 90*time.Minute))
	equal(t, calls, 1)
}
