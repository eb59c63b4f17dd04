// Command diamond is a graph of four steps that a test steers.
package main

import (
	"github.com/howdah/howdah/internal/test/diamond"
	"github.com/howdah/howdah/sdk"
)

func main() { sdk.Serve(diamond.Steered()) }
