package content

import (
	"context"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
)

// UTF8Mark is the byte order mark of UTF-8.
const UTF8Mark = "\xef\xbb\xbf"

// marks has UTF-32's first, since one of them starts with one of UTF-16's.
var marks = []struct {
	mark     string
	encoding encoding.Encoding
}{
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.UseBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.UseBOM)},
	{UTF8Mark, unicode.UTF8},
}

// OpenText is like [Open], and gives UTF-8. The file is in the encoding that its byte order mark
// shows, or else in that of howdah.input.encoding. One in UTF-8 keeps its bytes, valid or not, and
// also its [UTF8Mark], so that offsets hold.
func OpenText(ctx context.Context, in formats.Input, path string, size int64) (*Reader, error) {
	stored, err := htmlindex.Get(setting.InputEncoding.Get(in.Settings))
	if err != nil || stored == encoding.Replacement {
		return nil, setting.InputEncoding.Refuse(in.Settings, "an encoding such as utf-8, utf-16le, latin1, windows-1251 or shift_jis")
	}
	r, err := Open(ctx, in.FS, path, size)
	if err != nil {
		return nil, err
	}
	for _, m := range marks {
		if strings.HasPrefix(r.head, m.mark) {
			stored = m.encoding
			break
		}
	}
	if stored == unicode.UTF8 {
		return r, nil
	}
	r.IsDecoded = true
	if err := r.readFrom(stored.NewDecoder().Reader(r.Reader)); err != nil {
		_ = r.Close()
		return nil, err
	}
	return r, nil
}

// CutText cuts a text file as [formats.Cut] does if canCut, such as [Reader.IsVerbatim], allows
// that, and otherwise leaves it whole.
func CutText(ctx context.Context, in formats.Input, file formats.FileInfo, canCut func(*Reader) bool) ([]formats.Split, error) {
	open := func() (*Reader, error) { return OpenText(ctx, in, file.Path, file.Size) }
	return cutIf(ctx, in, file, 1, open, canCut)
}
