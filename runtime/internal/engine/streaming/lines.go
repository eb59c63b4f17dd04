package streaming

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// readBlocks passes on what r gives in blocks of whole lines, each ended by LF. As in Hadoop, CR and
// CRLF end a line too, and so does the end. If a line grows past limit, tooLong is given what there is
// of it, in the place of take.
func readBlocks(r io.Reader, size, limit int, take, tooLong func([]byte) error) error {
	buffer := make([]byte, 0, size)
	var afterCR bool
	for {
		if len(buffer) > cap(buffer)/2 {
			buffer = slices.Grow(buffer, cap(buffer))
		}
		held := len(buffer)
		n, err := r.Read(buffer[held:cap(buffer)])
		ended := errors.Is(err, io.EOF)
		if err != nil && !ended {
			return err
		}
		var fresh []byte
		fresh, afterCR = unifyEndings(buffer[held:held+n], afterCR)
		buffer = buffer[:held+len(fresh)]
		if last := bytes.LastIndexByte(fresh, '\n'); last >= 0 {
			if err := take(buffer[:held+last+1]); err != nil {
				return err
			}
			buffer = append(buffer[:0], fresh[last+1:]...)
		}
		switch {
		case len(buffer) > limit:
			if err := tooLong(buffer); err != nil {
				return err
			}
			buffer = buffer[:0]
		case ended && len(buffer) > 0:
			return take(append(buffer, '\n'))
		case ended:
			return nil
		}
	}
}

// unifyEndings turns CR and CRLF into LF, in place. afterCR says that the byte before was a CR.
func unifyEndings(text []byte, afterCR bool) (_ []byte, endsInCR bool) {
	if !afterCR && bytes.IndexByte(text, '\r') < 0 {
		return text, false
	}
	unified := text[:0]
	for _, b := range text {
		if b == '\r' {
			unified = append(unified, '\n')
		} else if b != '\n' || !afterCR {
			unified = append(unified, b)
		}
		afterCR = b == '\r'
	}
	return unified, afterCR
}
