// Package javatext spells values as Java prints them.
package javatext

import "unicode/utf8"

// DecodeRune replaces bad UTF-8 as Java does: a character that is cut short, or a surrogate, is one
// U+FFFD, where Go has one for each byte.
func DecodeRune(text string) (c rune, size int) {
	if c, size = utf8.DecodeRuneInString(text); c != utf8.RuneError || size > 1 {
		return c, size
	}
	for size < len(text) && size < 3 &&
		(!utf8.FullRuneInString(text[:size+1]) || text[0] == 0xed && !utf8.RuneStart(text[size])) {
		size++
	}
	return c, size
}

// ToValidUTF8 returns what a Java String makes of text, which is text itself if that is valid.
func ToValidUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	valid := make([]byte, 0, len(text))
	for rest := string(text); rest != ""; {
		c, size := DecodeRune(rest)
		valid, rest = utf8.AppendRune(valid, c), rest[size:]
	}
	return valid
}
