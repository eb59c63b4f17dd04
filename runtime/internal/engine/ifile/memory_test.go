package ifile

import (
	"errors"
	"sync/atomic"
	"testing"
)

func TestSharedMemoriesHoldNoMoreThanOne(t *testing.T) {
	var shared atomic.Int64
	first, firstErr := NewSharedMemory(100, &shared)
	second, secondErr := NewSharedMemory(100, &shared)
	if err := errors.Join(firstErr, secondErr); err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if first.Create(60, 0) == nil || second.Create(41, 0) != nil || second.Create(40, 0) == nil {
		t.Error("the two do not share 100 bytes")
	}
	if first.Close(); second.Create(61, 0) != nil || second.Create(60, 0) == nil {
		t.Error("closing one did not free its 60 bytes")
	}
}
