//go:build !linux

package streaming

func groupWorks(int) bool { return false }
