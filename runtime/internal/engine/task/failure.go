package task

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/channel"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/serde"
)

// Permanent makes err match [ErrPermanent], and leaves its text as it is.
func Permanent(err error) error { return permanent{err} }

type permanent struct{ error }

func (p permanent) Unwrap() []error { return []error{p.error, ErrPermanent} }

// A pluginFailure is a failure in the plugin, with the cursor as it then stood.
type pluginFailure struct {
	protocol.Failure
	cursor channel.Cursor
	// crashed says that the process died or hung, and could not report for itself.
	crashed bool
}

func (f *pluginFailure) position() protocol.Position {
	return protocol.Position{Split: f.cursor.Split, Record: f.cursor.Record}
}

// examine finds out what the plugin had to do with a failed exchange, before it is dropped.
func (h *host) examine(cause error) error {
	plugin := h.step.Plugin
	failure, reported := errors.AsType[*protocol.Failure](cause)
	switch {
	case reported:
	case errors.Is(cause, errHung):
		failure = plugin.Postmortem(true)
		remedy := "call task.Progress"
		if setting.IsStreaming.IsSet(h.Settings) {
			remedy = "print reporter:status: lines on standard error"
		}
		failure.Message = fmt.Sprintf("no progress for %s; if the work is only slow, %s or raise %s", h.options.Timeout, remedy, setting.TaskTimeout)
	case errors.Is(cause, errGarbled):
		return Permanent(cause)
	case errors.Is(cause, channel.ErrClosed):
		failure = plugin.Postmortem(false)
	default:
		return cause
	}
	return &pluginFailure{Failure: *failure, cursor: *plugin.Link.Cursor, crashed: !reported}
}

// explain turns a failure in the plugin into the user's report: what failed, on which record or
// key, and in which code.
func (h *host) explain(ctx context.Context, err error) error {
	f, inPlugin := errors.AsType[*pluginFailure](err)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if !inPlugin {
		return err
	}
	code, function, combiner := "reducer", h.step.Reducer, ""
	if h.ID.Task.IsMap {
		code, function = "mapper", ""
		if f.cursor.Split > 0 {
			input := h.step.Inputs[h.splits[f.cursor.Split-1].Input]
			function, combiner = input.Mapper, input.Combiner
		}
	}
	var whereabouts string
	switch f.cursor.Stage {
	case channel.StageMap:
		whereabouts = h.describeRecord(ctx, f.position())
	case channel.StageMapConcurrent:
		whereabouts = h.describeSplit(f.cursor.Split)
	case channel.StageReduce:
		whereabouts = "\n  key: " + h.describeKey(ctx, &f.cursor)
	case channel.StageSetup:
		code, whereabouts = code+"'s setup", h.describeSplit(f.cursor.Split)
	case channel.StageCleanup:
		code, whereabouts = code+"'s cleanup", h.describeSplit(f.cursor.Split)
	case channel.StageCombine:
		code, function, whereabouts = "combiner", combiner, h.describeSplit(f.cursor.Split)
	case channel.StageCombineKey:
		code, function, whereabouts = "combiner", combiner, h.describeSplit(f.cursor.Split)+"\n  key: "+h.describeKey(ctx, &f.cursor)
	case channel.StageInputFormat:
		code, function, whereabouts = "job's input format", "", h.describeSplit(max(1, f.cursor.Split))
	case channel.StageOutputFormat:
		code, function = "job's output format", ""
	case channel.StageDamage:
		return h.firstDamage(ctx, f.cursor.Split, errors.New(f.Message+h.describeSplit(f.cursor.Split)))
	case channel.StageIdle:
		code, function = "job", ""
	}
	if f.Stack == "" {
		// A returned error or an exit leaves no stack, but it came through this function.
		f.Stack = function
	}
	report := errors.New(strings.TrimSpace(fmt.Sprintf("the %s failed: %s%s%s\n\n%s", code, f.Message, whereabouts, f.Advice(), f.Stack)))
	if f.Permanent {
		return Permanent(report)
	}
	return report
}

func (h *host) describeSplit(number uint32) string {
	if number == 0 || int(number) > len(h.splits) {
		return ""
	}
	split := h.splits[number-1]
	return fmt.Sprintf("\n  input: %s, in the split at offset %d", split.Path, split.Start)
}

func (h *host) describeRecord(ctx context.Context, at protocol.Position) string {
	whereabouts := h.describeSplit(at.Split)
	if at.Record == 0 {
		return whereabouts
	}
	whereabouts += fmt.Sprintf(", its record %d", at.Record)
	// If it cannot be read again, what is known already must do.
	_ = h.reread(ctx, []protocol.Position{at}, func(_ int, record inputRecord) error {
		whereabouts = fmt.Sprintf("\n  input: %s at offset %d", record.path, record.offset)
		if record.row > 0 {
			whereabouts += fmt.Sprintf(", row %d", record.row)
		}
		whereabouts += "\n  record: " + excerpt(h.recordText(ctx, record))
		return nil
	})
	return whereabouts
}

func (h *host) describeKey(ctx context.Context, cursor *channel.Cursor) string {
	key := cursor.Key[:min(cursor.KeySize, uint64(len(cursor.Key)))]
	if uint64(len(key)) == cursor.KeySize && h.connect(ctx) == nil {
		return excerpt(h.render(ctx, serde.Encoding{}, key))
	}
	return excerpt(string(key))
}

// render gives the value's text, or else its bytes.
func (h *host) render(ctx context.Context, encoding serde.Encoding, serialized []byte) string {
	result, err := h.step.Plugin.Render(ctx, protocol.RenderRequest{Setup: h.step.Setup, Encoding: encoding, Values: [][]byte{serialized}})
	if err != nil {
		return string(serialized)
	}
	return result.Texts[0]
}

func excerpt(text string) string {
	const longest = 300
	if len(text) > longest {
		return strconv.Quote(text[:longest]) + "..."
	}
	return strconv.Quote(text)
}
