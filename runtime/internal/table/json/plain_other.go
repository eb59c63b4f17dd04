//go:build !amd64

package json

func findPlain(spans *[maxSpans]span, text []byte, at int, m *member) (found int) {
	return findPlainPortably(spans, text, at, m)
}
