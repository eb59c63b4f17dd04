package task

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
)

// Settings that users give.
const (
	SettingTimeout       = "mapreduce.task.timeout"
	SettingMaxBadRecords = "howdah.skip.max.records"
	settingMaxCounters   = "mapreduce.job.counters.max"
)

// Settings through which the submitter instructs the tasks.
const (
	SettingOutputDir   = "mapreduce.output.fileoutputformat.outputdir"
	SettingJob         = "howdah.job.name"
	SettingStep        = "howdah.job.step"
	SettingRanks       = "howdah.job.map.ranks"
	SettingSplitPoints = "howdah.job.split.points"
	SettingProfile     = "howdah.job.profile"
	// SettingSkippedEarlier counts the bad records of a chain's earlier steps.
	SettingSkippedEarlier = "howdah.job.skipped.earlier"
)

// ProfileDir is where, in the output, tasks leave profiles for the submitter to collect.
const ProfileDir = "_profiles"

// Options are the settings of the task host.
type Options struct {
	Sort sorter.Options
	// Timeout is how long user code may go without advancing, or 0 for ever.
	Timeout                    time.Duration
	MaxBadRecords, MaxCounters int64
	MaxRecordBytes             int
	BaseName                   string
	Profile                    bool
	SplitPoints                [][]byte
}

// ReadOptions checks the settings. The submitter calls it too, so that no task finds a bad one.
func ReadOptions(settings formats.Settings) (o Options, err error) {
	errs := make([]error, 7)
	var timeout int64
	o.Sort, errs[0] = sorter.ReadOptions(settings)
	timeout, errs[1] = settings.Int(SettingTimeout, 600_000, 0, math.MaxInt64/int64(time.Millisecond))
	o.Timeout = time.Duration(timeout) * time.Millisecond
	o.MaxBadRecords, errs[2] = settings.Int(SettingMaxBadRecords, 0, 0, 1_000_000)
	o.MaxCounters, errs[3] = settings.Int(settingMaxCounters, 120, 0, math.MaxInt32)
	o.MaxRecordBytes, errs[4] = settings.MaxRecordBytes()
	o.Profile, errs[5] = settings.Bool(SettingProfile, false)
	const baseName = "mapreduce.output.basename"
	if o.BaseName = settings.String(baseName, "part"); strings.Contains(o.BaseName, "/") {
		errs[6] = fmt.Errorf("setting %s is %q: want a name without a slash", baseName, o.BaseName)
	}
	_, err = settings.Bool(protocol.SettingLazyOutput, false) // The plugin reads it only for an empty part.
	errs = append(errs, err)
	for _, text := range settings.Strings(SettingSplitPoints) {
		point, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(text, "+"))
		o.SplitPoints, errs = append(o.SplitPoints, point), append(errs, err)
	}
	return o, errors.Join(errs...)
}

// FormatSplitPoints gives the value of [SettingSplitPoints]. Each has a leading "+", so that an
// empty one is not lost.
func FormatSplitPoints(points [][]byte) string {
	texts := make([]string, len(points))
	for i, point := range points {
		texts[i] = "+" + base64.StdEncoding.EncodeToString(point)
	}
	return strings.Join(texts, ",")
}

// FormatRanks gives the value of [SettingRanks]: the maps' numbers, in input order.
func FormatRanks(maps []jobsplit.Map) string {
	numbers := make([]string, len(maps))
	for number, m := range maps {
		numbers[m.Rank] = strconv.Itoa(number)
	}
	return strings.Join(numbers, ",")
}

func mapsInInputOrder(settings formats.Settings, maps int) ([]int, error) {
	var numbers []int
	for _, text := range settings.Strings(SettingRanks) {
		if number, err := strconv.Atoi(text); err == nil && 0 <= number && number < maps {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) != maps {
		return nil, permanent{fmt.Errorf("setting %s does not list the job's %d maps", SettingRanks, maps)}
	}
	return numbers, nil
}
