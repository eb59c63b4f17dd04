// Package hugepage asks the system to back large tables with huge pages, which makes filling them
// and jumping about in them much cheaper.
package hugepage

import "unsafe"

// Size is that of a huge page.
const Size = 2 << 20

// Advise marks the memory of s, best before it is first touched.
func Advise[T any](s []T) {
	var element T
	if bytes := len(s) * int(unsafe.Sizeof(element)); bytes >= Size {
		advise(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), bytes))
	}
}
