package main

import (
	"github.com/howdah/howdah/internal/test/diamond"
	"github.com/howdah/howdah/sdk"
)

var _ = program("diamond", func() { sdk.Serve(diamond.Steered()) })
