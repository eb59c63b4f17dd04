package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/content"
	"github.com/howdah/howdah/internal/data/magic"
)

const magicSize = 4

// Resolve returns the name of the format to read a file with, where the job or its user asked for
// wanted. It looks at the file's first bytes, after decompression, so that no container is ever read as lines.
func (c Catalog) Resolve(ctx context.Context, fs formats.FileSystem, file formats.FileInfo, wanted string) (string, error) {
	stockText := slices.Contains([]string{Text, KeyValue, CSV, JSON}, wanted) && c.isStock(wanted)
	if wanted != Auto && !stockText {
		return wanted, nil
	}
	r, err := content.Open(ctx, fs, file.Path, file.Size)
	if err != nil {
		return "", err
	}
	defer func() { _ = r.Close() }()
	head := r.Head()
	var container string
	switch {
	case magic.IsSequenceFile(head):
		container = SequenceFile
	case magic.IsAvro(head):
		container = Avro
	default:
		container, err = findColumnar(ctx, fs, file, r)
	}
	switch {
	case container == "" && wanted == Auto:
		return Text, err
	case container == "":
		return wanted, err
	case wanted != Auto:
		return "", fmt.Errorf("%s is no text file, so the input format %s cannot read it; use --input-format %s", file.Path, wanted, container)
	}
	return container, nil
}

// IsStockLines reports whether an input format is one of the host's own that give a file's lines.
func (c Catalog) IsStockLines(name string) bool {
	return (name == Text || name == KeyValue) && c.isStock(name)
}

// findColumnar recognises Hive's other formats, whose files often have no suffix. A line can start
// with the magic of Parquet or ORC, so unless binary follows, the one that ends their files is checked too.
func findColumnar(ctx context.Context, fs formats.FileSystem, file formats.FileInfo, r *content.Reader) (string, error) {
	name, head := Parquet, r.Head()
	switch {
	case magic.IsRCFile(head):
		return "", &formats.DataError{Path: file.Path, Err: errors.New("it is in the RCFile format, which is not supported")}
	case strings.HasPrefix(head, magic.ORC):
		name = ORC
	case !strings.HasPrefix(head, magic.Parquet) && !strings.HasPrefix(head, magic.EncryptedParquet):
		return "", nil
	}
	switch binary := magic.HasBinary(head); {
	case binary && !r.IsVerbatim():
		return "", &formats.DataError{Path: file.Path, Err: fmt.Errorf("it is a Parquet or ORC file inside %s, whose footer cannot be reached: decompress it", r.Codec.Name())}
	case binary && strings.Contains(head, "\x00"):
		return name, nil
	case !r.IsVerbatim() || file.Size < 3*magicSize:
		return "", nil
	}
	tail, err := readMagic(ctx, fs, file.Path, file.Size-magicSize)
	// The last byte of an ORC file is the size of its postscript.
	endsORC := len(tail) == magicSize && string(tail[:3]) == magic.ORC && tail[3] != '\n' && tail[3] != '\r'
	if name == ORC && endsORC || name == Parquet && string(tail) == head[:magicSize] && magic.HasBinary(head) {
		return name, nil
	}
	return "", err
}

func readMagic(ctx context.Context, fs formats.FileSystem, path string, offset int64) ([]byte, error) {
	reader, err := fs.Open(ctx, path, offset)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	tail, err := io.ReadAll(io.LimitReader(reader, magicSize))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return tail, nil
}
