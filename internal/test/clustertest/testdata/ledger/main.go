// Ledger is a chain that uses the whole programming model: it joins customers with their sorted
// amounts, and then writes them in a total order and in a folder each.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/howdah/howdah/sdk"
)

var letter = sdk.NewOutput[string, string]("letter")

func main() {
	names := sdk.Map(readName).From("customers").InputFormat("kv")
	amounts := sdk.Map(readAmount).From("orders").InputFormat("kv").SortValues(sdk.Descending(func(n int64) int64 { return n }))
	sdk.Serve(sdk.Reduce(sdk.Then(sdk.Join(names, amounts, match), addCurrency).TotalOrder(), write).Uses(letter))
}

func readName(task *sdk.Task[int64, string], id, name string) error {
	customer, err := strconv.ParseInt(id, 10, 64)
	task.Emit(customer, name)
	return err
}

func readAmount(task *sdk.Task[int64, int64], id, text string) error {
	if text == "exit" {
		os.Exit(3)
	}
	customer, idErr := strconv.ParseInt(id, 10, 64)
	amount, err := strconv.ParseInt(text, 10, 64)
	task.Emit(customer, amount)
	return errors.Join(idErr, err)
}

func match(task *sdk.Task[string, []int64], _ int64, names *sdk.Values[string], amounts *sdk.Values[int64]) error {
	name, _ := names.Next()
	task.Emit(name, slices.Collect(amounts.All()))
	return nil
}

// addCurrency runs in the submitter's sample too, which must therefore have the archive.
func addCurrency(task *sdk.Task[string, string], name string, amounts []int64) error {
	if len(amounts) == 0 {
		return errors.New("the customer has no orders")
	}
	currency, err := os.ReadFile(task.SideFile("money/currency"))
	task.Emit(name, fmt.Sprintf("%d %s", amounts, currency))
	return err
}

func write(task *sdk.Task[string, string], name string, texts *sdk.Values[string]) error {
	greeting, err := os.ReadFile(task.SideFile("greeting"))
	for text := range texts.All() {
		task.Emit(string(greeting)+" "+name, text)
		letter.EmitTo(task, sdk.Folder("name", name), string(greeting)+" "+name, text)
	}
	return err
}
