package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/sdk/jobtest"
)

type lineItem struct {
	orderedItem
	Quantity   sdk.Decimal `avro:"l_quantity"`
	Tax        sdk.Decimal `avro:"l_tax"`
	ReturnFlag string      `avro:"l_returnflag"`
	LineStatus string      `avro:"l_linestatus"`
	Shipped    time.Time   `avro:"l_shipdate,logical=date"`
}

func year(n int) time.Time { return time.Date(n, time.January, 1, 0, 0, 0, 0, time.UTC) }

func item(order, quantity, price, percent int64, flag string, shipped int) lineItem {
	sold := orderedItem{order, sdk.NewDecimal(price, 0), sdk.NewDecimal(percent, 2)}
	return lineItem{sold, sdk.NewDecimal(quantity, 0), sdk.NewDecimal(1, 1), flag, "F", year(shipped)}
}

// parquet writes the rows to a file.
func parquet[Row any](t *testing.T, rows ...Row) jobtest.Input {
	return jobtest.Files(jobtest.Write(t, sdk.MapOnly(sdk.Identity[struct{}, Row]()).OutputFormat("parquet"), jobtest.Values(rows...)))
}

func items(t *testing.T) jobtest.Input {
	return parquet(t, item(1, 10, 100, 5, "A", 1994), item(1, 30, 200, 7, "A", 1994), item(2, 20, 300, 7, "R", 1994),
		item(1, 1, 10, 0, "R", 1996), item(1, 1, 20, 50, "R", 1997), item(2, 1, 40, 0, "R", 1999), item(3, 1, 50, 0, "R", 1999), item(4, 1, 60, 0, "R", 1999))
}

func expect(t *testing.T, got []string, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestPricingSummary(t *testing.T) {
	var got []string
	for _, row := range jobtest.Check(t, pricingSummary(), items(t)).Output {
		got = append(got, fmt.Sprint(row.Key, row.Value.Charge.Round(2), row.Value.MeanPrice, row.Value.Count))
	}
	expect(t, got, "[{A F} 309.10 150 2 {R F} 328.90 110 3]")
}

func TestRevenueForecast(t *testing.T) {
	expect(t, []string{jobtest.Check(t, revenueForecast(), items(t)).Output[0].Value.Round(2).String()}, "[26.00]")
}

func TestShippingPriority(t *testing.T) {
	type buyer struct {
		customer
		Segment string `avro:"c_mktsegment"`
	}
	customers := parquet(t, buyer{customer{7}, "BUILDING"}, buyer{customer{8}, "MACHINERY"})
	orders := parquet(t, order{1, 7, year(1993), 0}, order{2, 7, year(1994), 0}, order{3, 8, year(1994), 0}, order{4, 7, year(1996), 0})
	var got []string
	for _, row := range jobtest.Check(t, shippingPriority(), items(t), orders.Named("orders"), customers.Named("customer")).Output {
		got = append(got, fmt.Sprint(row.Value.Order, row.Value.Revenue.Round(2), row.Value.Date.Year()))
	}
	expect(t, got, "[2 40.00 1994 1 20.00 1993]")
}
