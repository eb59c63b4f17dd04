package main

import "github.com/howdah/howdah/sdk"

type shippedItem struct {
	ReturnFlag string      `avro:"l_returnflag"`
	LineStatus string      `avro:"l_linestatus"`
	Quantity   sdk.Decimal `avro:"l_quantity"`
	Price      sdk.Decimal `avro:"l_extendedprice"`
	Discount   sdk.Decimal `avro:"l_discount"`
	Tax        sdk.Decimal `avro:"l_tax"`
}

type status struct{ ReturnFlag, LineStatus string }

type totals struct {
	Quantity, Price, Discounted, Charge, Discount sdk.Decimal
	Count                                         int64
}

type summary struct {
	Quantity, Price, Discounted, Charge   sdk.Decimal
	MeanQuantity, MeanPrice, MeanDiscount float64
	Count                                 int64
}

// pricingSummary is query 1: what was billed, shipped and returned.
func pricingSummary() *sdk.Job[status, summary] {
	items := sdk.Map(price).Where(sdk.AtMost("l_shipdate", "1998-09-02")).Merge(totals.plus)
	return sdk.Reduce(items, summarize).Named("q1").Reducers(1)
}

func price(task *sdk.Task[status, totals], _ sdk.Ignored, item shippedItem) error {
	discounted := item.Price.Mul(one.Sub(item.Discount))
	charge := discounted.Mul(one.Add(item.Tax))
	task.Emit(status{item.ReturnFlag, item.LineStatus}, totals{item.Quantity, item.Price, discounted, charge, item.Discount, 1})
	return nil
}

func (a totals) plus(b totals) totals {
	return totals{
		a.Quantity.Add(b.Quantity), a.Price.Add(b.Price), a.Discounted.Add(b.Discounted),
		a.Charge.Add(b.Charge), a.Discount.Add(b.Discount), a.Count + b.Count,
	}
}

func summarize(task *sdk.Task[status, summary], key status, parts *sdk.Values[totals]) error {
	var sum totals
	for part := range parts.All() {
		sum = sum.plus(part)
	}
	mean := func(total sdk.Decimal) float64 { return total.Float64() / float64(sum.Count) }
	task.Emit(key, summary{sum.Quantity, sum.Price, sum.Discounted, sum.Charge, mean(sum.Quantity), mean(sum.Price), mean(sum.Discount), sum.Count})
	return nil
}
