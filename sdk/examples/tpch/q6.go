package main

import "github.com/howdah/howdah/sdk"

type discountedItem struct {
	Price    sdk.Decimal `avro:"l_extendedprice"`
	Discount sdk.Decimal `avro:"l_discount"`
}

// revenueForecast is query 6: what a year's small discounts have cost.
func revenueForecast() *sdk.Job[struct{}, sdk.Decimal] {
	items := sdk.Map(discount).Where(
		sdk.AtLeast("l_shipdate", "1994-01-01"), sdk.Below("l_shipdate", "1995-01-01"),
		sdk.AtLeast("l_discount", 0.05), sdk.AtMost("l_discount", 0.07),
		sdk.Below("l_quantity", 24))
	return sdk.Collect(items.Merge(sdk.Decimal.Add)).Named("q6").Reducers(1)
}

func discount(task *sdk.Task[struct{}, sdk.Decimal], _ sdk.Ignored, item discountedItem) error {
	task.Emit(struct{}{}, item.Price.Mul(item.Discount))
	return nil
}
