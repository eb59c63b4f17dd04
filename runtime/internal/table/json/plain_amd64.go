package json

// findPlain keeps the contract of findPlainPortably. It loads bytes past the text's length, but not past its capacity.
//
//go:noescape
func findPlain(spans *[maxSpans]span, text []byte, at int, m *member) (found int)
