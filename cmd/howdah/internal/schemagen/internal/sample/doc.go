// Package sample holds generated types, so that tests can compile and use them. To bring them up
// to date, run: go test ./cmd/howdah/internal/schemagen -update
package sample
