package catalog

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/data/content"
	"github.com/howdah/howdah/internal/data/magic"
)

const magicSize = 4

// Resolve returns the name of the format to read a file with, where the job or its user asked for
// wanted. It looks at the file's first bytes, after decompression, so that no container is ever read as lines.
func (c Catalog) Resolve(ctx context.Context, fs formats.FileSystem, file formats.FileInfo, wanted string) (string, error) {
	stockLines := (wanted == Text || wanted == KeyValue) && !slices.Contains(c.job.InputFormats, wanted)
	if wanted != Auto && !stockLines {
		return wanted, nil
	}
	r, err := content.Open(ctx, fs, file.Path, file.Size)
	if err != nil {
		return "", err
	}
	defer r.Close()
	head := r.Head()
	var container string
	switch {
	case magic.IsSequenceFile(head):
		container = SequenceFile
	case magic.IsAvro(head):
		container = Avro
	case wanted == Auto:
		return Text, refuseColumnar(ctx, fs, file, r)
	default:
		return wanted, refuseColumnar(ctx, fs, file, r)
	}
	if wanted != Auto {
		return "", fmt.Errorf("%s is no text file, so the input format %s cannot read it; use --input-format %s", file.Path, wanted, container)
	}
	return container, nil
}

// refuseColumnar recognises Hive's other formats, whose files often have no suffix. A line can start
// with the magic of Parquet or ORC, so the one that ends their files is checked too.
func refuseColumnar(ctx context.Context, fs formats.FileSystem, file formats.FileInfo, r *content.Reader) error {
	name, head := "RCFile", r.Head()
	switch {
	case magic.IsRCFile(head):
	case !magic.MayBeContainer(head) || file.Size < 3*magicSize:
		return nil
	case !r.IsVerbatim():
		if !magic.HasBinary(head) {
			return nil
		}
		return &formats.DataError{Path: file.Path, Err: fmt.Errorf("it is a Parquet or ORC file inside %s, whose footer cannot be reached: decompress it", r.Codec.Name())}
	default:
		tail, err := readMagic(ctx, fs, file.Path, file.Size-magicSize)
		switch {
		case strings.HasPrefix(head, magic.Parquet) && string(tail) == magic.Parquet:
			name = "Parquet"
		case strings.HasPrefix(head, magic.ORC) && len(tail) == magicSize && string(tail[:3]) == magic.ORC && tail[3] != '\n' && tail[3] != '\r':
			name = "ORC" // Its last byte is the size of its postscript.
		default:
			return err
		}
	}
	return &formats.DataError{Path: file.Path, Err: fmt.Errorf("it is in the %s format, which is not supported", name)}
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
