package task

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/engine/jobsplit"
	"github.com/howdah/howdah/runtime/internal/engine/sorter"
	"github.com/howdah/howdah/runtime/internal/store/commit"
)

// ProfileDir is where, in the output, tasks leave profiles for the submitter to collect.
const ProfileDir = commit.ProfilesDir

// Options are the settings of the task host.
type Options struct {
	Sort sorter.Options
	// Timeout is how long user code may go without advancing, or 0 for ever.
	Timeout                    time.Duration
	MaxBadRecords, MaxCounters int64
	MaxRecordBytes             int
	Profile                    bool
	SplitPoints                [][]byte
}

// ReadOptions checks the settings. The submitter calls it too, so that no task finds a bad one.
func ReadOptions(settings formats.Settings) (Options, error) {
	read := setting.NewReader(settings)
	sort, err := sorter.ReadOptions(settings)
	read.Note(err)
	o := Options{
		Sort:           sort,
		Timeout:        setting.TaskTimeout.From(read),
		MaxBadRecords:  setting.MaxBadRecords.From(read),
		MaxCounters:    setting.MaxCounters.From(read),
		MaxRecordBytes: int(setting.MaxRecordBytes.From(read)),
		Profile:        setting.Profile.From(read),
	}
	if strings.Contains(setting.OutputBaseName.Get(settings), "/") {
		read.Note(setting.OutputBaseName.Refuse(settings, "a name without a slash"))
	}
	setting.LazyOutput.From(read) // The plugin reads it only for an empty part.
	for _, text := range setting.SplitPoints.Items(settings) {
		point, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(text, "+"))
		o.SplitPoints = append(o.SplitPoints, point)
		read.Note(err)
	}
	return o, read.Err()
}

// FormatSplitPoints gives the value of [setting.SplitPoints]. Each has a leading "+", so that an
// empty one is not lost.
func FormatSplitPoints(points [][]byte) string {
	texts := make([]string, len(points))
	for i, point := range points {
		texts[i] = "+" + base64.StdEncoding.EncodeToString(point)
	}
	return strings.Join(texts, ",")
}

// FormatRanks gives the value of [setting.MapRanks]: the maps' numbers, in input order.
func FormatRanks(maps []jobsplit.Map) string {
	numbers := make([]string, len(maps))
	for number, m := range maps {
		numbers[m.Rank] = strconv.Itoa(number)
	}
	return strings.Join(numbers, ",")
}

func mapsInInputOrder(settings formats.Settings, maps int) ([]int, error) {
	var numbers []int
	for _, text := range setting.MapRanks.Items(settings) {
		if number, err := strconv.Atoi(text); err == nil && 0 <= number && number < maps {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) != maps {
		return nil, Permanent(fmt.Errorf("setting %s does not list the job's %d maps", setting.MapRanks, maps))
	}
	return numbers, nil
}
