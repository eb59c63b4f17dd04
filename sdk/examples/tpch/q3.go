package main

import (
	"time"

	"github.com/howdah/howdah/sdk"
)

type customer struct {
	Key int64 `avro:"c_custkey"`
}

type order struct {
	Key      int64     `avro:"o_orderkey"`
	Customer int64     `avro:"o_custkey"`
	Date     time.Time `avro:"o_orderdate,logical=date"`
	Priority int32     `avro:"o_shippriority"`
}

type orderedItem struct {
	Order    int64       `avro:"l_orderkey"`
	Price    sdk.Decimal `avro:"l_extendedprice"`
	Discount sdk.Decimal `avro:"l_discount"`
}

type unshipped struct {
	Order    int64
	Revenue  sdk.Decimal
	Date     time.Time `avro:",logical=date"`
	Priority int32
}

// shippingPriority is query 3: the ten unshipped orders of one market segment that are worth most.
func shippingPriority() *sdk.Job[struct{}, unshipped] {
	day := time.Date(1995, time.March, 15, 0, 0, 0, 0, time.UTC)
	orders := sdk.Map(readOrder).From("orders").Where(sdk.Below("o_orderdate", day))
	items := sdk.Map(readItem).Where(sdk.Above("l_shipdate", day)).Merge(sdk.Decimal.Add)
	valued := sdk.Join(orders, items, value)

	customers := sdk.Map(readCustomer).From("customer").Where(sdk.Equal("c_mktsegment", "BUILDING"))
	chosen := sdk.Join(customers, sdk.Then(valued, pass[int64, unshipped]), keepChosen)

	ranking := sdk.Then(chosen, pass[struct{}, unshipped]).SortValues(
		sdk.Descending(func(u unshipped) sdk.Decimal { return u.Revenue }),
		sdk.Ascending(func(u unshipped) time.Time { return u.Date }))
	return sdk.Reduce(ranking, takeTen).Named("q3").Reducers(1)
}

func readOrder(task *sdk.Task[int64, order], _ sdk.Ignored, o order) error {
	task.Emit(o.Key, o)
	return nil
}

func readItem(task *sdk.Task[int64, sdk.Decimal], _ sdk.Ignored, item orderedItem) error {
	task.Emit(item.Order, item.Price.Mul(one.Sub(item.Discount)))
	return nil
}

// value gives each order that has items to ship under its customer.
func value(task *sdk.Task[int64, unshipped], key int64, orders *sdk.Values[order], revenues *sdk.Values[sdk.Decimal]) error {
	o, found := orders.Next()
	if !found {
		return nil
	}
	if total, hasItems := revenues.Next(); hasItems {
		for revenue := range revenues.All() {
			total = total.Add(revenue)
		}
		task.Emit(o.Customer, unshipped{key, total, o.Date, o.Priority})
	}
	return nil
}

func readCustomer(task *sdk.Task[int64, struct{}], _ sdk.Ignored, c customer) error {
	task.Emit(c.Key, struct{}{})
	return nil
}

func pass[K, V any](task *sdk.Task[K, V], key K, value V) error {
	task.Emit(key, value)
	return nil
}

func keepChosen(task *sdk.Task[struct{}, unshipped], _ int64, customers *sdk.Values[struct{}], orders *sdk.Values[unshipped]) error {
	if _, found := customers.Next(); found {
		for u := range orders.All() {
			task.Emit(struct{}{}, u)
		}
	}
	return nil
}

func takeTen(task *sdk.Task[struct{}, unshipped], _ struct{}, ranking *sdk.Values[unshipped]) error {
	for range 10 {
		if u, ok := ranking.Next(); ok {
			task.Emit(struct{}{}, u)
		}
	}
	return nil
}
