package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/howdah/howdah/runtime/job"
	"github.com/howdah/howdah/sdk/examples/orders/shop"
	"github.com/howdah/howdah/sdk/jobtest"
)

func TestTotalsAreInAvrosOrder(t *testing.T) {
	de, jp := shop.Country{'D', 'E'}, shop.Country{'J', 'P'}
	got := jobtest.Check(t, totals(), jobtest.Values(
		order{1, shop.StatusNew, address{jp}},
		order{2, shop.StatusCancelled, address{de}},
		order{4, shop.StatusPaid, address{de}},
		order{8, shop.StatusCancelled, address{de}},
	)).Output
	// An enum sorts by the place of its symbol, not by its spelling.
	want := []jobtest.Pair[shop.Segment, int64]{
		{Key: shop.Segment{Country: de, Status: shop.StatusPaid}, Value: 4},
		{Key: shop.Segment{Country: de, Status: shop.StatusCancelled}, Value: 10},
		{Key: shop.Segment{Country: jp, Status: shop.StatusNew}, Value: 1},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFilesOfTwoSchemaVersions(t *testing.T) {
	files := []string{"../../../testdata/samples/avro/order-snappy.avro", "../../../testdata/samples/avro/order-v2.avro"}
	var printed bytes.Buffer
	if err := job.Print(t.Context(), nil, job.Spec{Inputs: files}, &printed); err != nil {
		t.Fatal(err)
	}
	want := map[shop.Segment]int64{}
	for line := range bytes.Lines(printed.Bytes()) {
		var o struct {
			Quantity int64
			Status   shop.Status
			Billing  struct{ Country string }
		}
		if err := json.Unmarshal(line, &o); err != nil {
			t.Fatal(err)
		}
		want[shop.Segment{Country: shop.Country([]byte(o.Billing.Country)), Status: o.Status}] += o.Quantity
	}
	got := map[shop.Segment]int64{}
	for _, total := range jobtest.Run(t, totals(), jobtest.Files(files...), jobtest.Reducers(2)).Output {
		got[total.Key] = total.Value
	}
	if len(want) != 12 || !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
