//go:build !linux

package ifile

import "os"

func punchHole(*os.File, int64, int64) {}
