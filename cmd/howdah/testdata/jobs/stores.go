package main

import (
	"errors"
	"os"
	"strings"

	"github.com/howdah/howdah/sdk"
)

// The job "counted" counts words, and fails on the line that starts the side file "refused", if there is one.
var _ = program("counted", func() {
	words := sdk.Map(func(task *sdk.Task[string, int64], _ sdk.Ignored, line string) error {
		if refused, _ := os.ReadFile("refused"); strings.HasPrefix(string(refused), line) {
			return errors.New("refused")
		}
		for word := range strings.FieldsSeq(line) {
			task.Emit(word, 1)
		}
		return nil
	})
	sdk.Serve(sdk.Reduce(words, func(task *sdk.Task[string, int64], word string, counts *sdk.Values[int64]) error {
		var sum int64
		for n := range counts.All() {
			sum += n
		}
		task.Emit(word, sum)
		return nil
	}))
})

// The job "bycolumn" writes each sale in the folder of its item.
var _ = program("bycolumn", func() {
	type sale struct {
		Item  string `avro:"item"`
		Count int64  `avro:"count"`
	}
	sdk.Serve(sdk.MapOnly(sdk.Map(func(task *sdk.Task[struct{}, sale], _ sdk.Ignored, row sale) error {
		task.EmitTo(sdk.Folder("item", row.Item), struct{}{}, row)
		return nil
	})))
})
