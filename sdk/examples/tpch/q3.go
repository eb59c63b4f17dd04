package main

import (
	"cmp"
	"slices"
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
// Each step leaves few enough rows for the next to look them up in memory.
func shippingPriority() *sdk.Job[struct{}, unshipped] {
	day := time.Date(1995, time.March, 15, 0, 0, 0, 0, time.UTC)
	customers := sdk.MapOnly(sdk.Map(readCustomer).From("customer").Where(sdk.Equal("c_mktsegment", "BUILDING")))
	orders := sdk.MapOnly(sdk.Lookup(customers, readOrder).From("orders").Where(sdk.Below("o_orderdate", day)))
	items := sdk.Lookup(orders, readItem).Where(sdk.Above("l_shipdate", day))
	return sdk.ReduceWith(items, func() *ranking { return new(ranking) }).Named("q3").Reducers(1)
}

func readCustomer(task *sdk.Task[int64, bool], _ sdk.Ignored, c customer) error {
	task.Emit(c.Key, true)
	return nil
}

func readOrder(task *sdk.Task[int64, order], customers *sdk.Index[int64, bool], o order) error {
	if _, found := customers.Get(o.Customer); found {
		task.Emit(o.Key, o)
	}
	return nil
}

func readItem(task *sdk.Task[int64, unshipped], orders *sdk.Index[int64, order], item orderedItem) error {
	if o, found := orders.Get(item.Order); found {
		task.Emit(o.Key, unshipped{o.Key, item.Price.Mul(one.Sub(item.Discount)), o.Date, o.Priority})
	}
	return nil
}

// A ranking holds the best orders so far, in order.
type ranking []unshipped

func (r *ranking) Reduce(_ *sdk.Task[struct{}, unshipped], _ int64, items *sdk.Values[unshipped]) error {
	total, _ := items.Next()
	for item := range items.All() {
		total.Revenue = total.Revenue.Add(item.Revenue)
	}
	place, _ := slices.BinarySearchFunc(*r, total, func(a, b unshipped) int {
		return cmp.Or(b.Revenue.Cmp(a.Revenue), a.Date.Compare(b.Date))
	})
	*r = slices.Insert(*r, place, total)[:min(len(*r)+1, 10)]
	return nil
}

func (r *ranking) Cleanup(task *sdk.Task[struct{}, unshipped]) error {
	for _, best := range *r {
		task.Emit(struct{}{}, best)
	}
	return nil
}
