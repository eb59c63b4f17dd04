//go:build !linux

package streaming

func tendGroup(int) bool { return false }
