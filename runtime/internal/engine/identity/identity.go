// Package identity is the job behind "howdah run identity": it copies records of any type, and so
// converts between formats and codecs. It is an ordinary SDK job that the host serves itself.
package identity

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/conf"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/internal/wire/boundary"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/sdk"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

var null = serde.Encoding{Class: writable.NullClass}

// WritesTable reports whether the output has only columns, so that CSV and JSON are read as rows, not lines.
func WritesTable(settings formats.Settings) bool {
	return slices.Contains([]string{catalog.Parquet, catalog.CSV, catalog.JSON}, setting.OutputFormat.Get(settings))
}

// Configure fits the job to its input, of which there is one split for each pair of encodings. It
// refuses classes that would have to be printed or sorted, and that the host cannot decode.
func Configure(c *conf.Configuration, setup protocol.Setup, splits []protocol.Split, onlyLines bool) error {
	toText := setup.TextOutputs[""]
	dropKeys, err := setting.IdentityDropsKeys.Or(onlyLines && (toText || WritesTable(setup.Settings))).Get(setup.Settings)
	if err != nil {
		return err
	}
	c.Set(setting.IdentityDropsKeys.Key, strconv.FormatBool(dropKeys))
	// The first file's encodings are set last.
	for _, split := range slices.Backward(splits) {
		if split.Key.Class == "" {
			continue
		}
		if dropKeys {
			split.Key = null
		}
		for name, value := range protocol.ExpectEncodings(split.Key, split.Value) {
			c.SetLiteral(name, value)
		}
		_, keyErr := decoderOf(split.Key)
		_, valueErr := decoderOf(split.Value)
		switch {
		case toText && (keyErr != nil || valueErr != nil):
			return fmt.Errorf("%s cannot become text: %w; only a job with a Go type for that class can print it", split.Path, cmp.Or(keyErr, valueErr))
		case setup.Reducers > 0 && keyErr != nil:
			return fmt.Errorf("%s cannot be sorted: %w; use -r 0", split.Path, keyErr)
		}
	}
	return nil
}

func decoderOf(encoding serde.Encoding) (serde.Codec, error) {
	return catalog.Factory(nil).Codec(serde.Type{Encoding: encoding})
}

// Source returns the job. It has no reducers unless it is asked for some.
func Source() boundary.Source { return boundary.Source(sdk.InProcess(newJob())) }

// Serve offers the job to the host that started this process, as a job's own binary would.
func Serve() { sdk.Serve(newJob()) }

func newJob() sdk.Runnable {
	return sdk.Collect(sdk.MapWith(func() *copier { return new(copier) })).
		Named("identity").Set(setting.Reducers.Key, "0").RegisterSerialization(serialization{})
}

type copier struct{ null *datum }

func (c *copier) Setup(task *sdk.Task[datum, datum]) error {
	drop, err := setting.IdentityDropsKeys.Get(task.Settings())
	if drop {
		c.null = &datum{class: &class{encoding: null}}
	}
	return err
}

func (c *copier) Map(task *sdk.Task[datum, datum], key, value datum) error {
	if c.null != nil {
		key = *c.null
	}
	task.Emit(key, value)
	return nil
}

// A datum is a serialized value of any class.
type datum struct {
	class *class
	bytes []byte
}

// A class decodes its values only if they must be printed or sorted, so that those of a class that
// the host does not know can still be copied.
type class struct {
	encoding serde.Encoding
	codec    serde.Codec
	value    any
}

func (d *datum) decode() (codec serde.Codec, value any, err error) {
	c := d.class
	if c.codec == nil {
		if c.codec, err = decoderOf(c.encoding); err != nil {
			return nil, nil, err
		}
		c.value = c.codec.New()
	}
	return c.codec, c.value, c.codec.Decode(d.bytes, c.value)
}

func (d *datum) decodeKey() (serde.KeyCodec, any, error) {
	codec, value, err := d.decode()
	keys, ok := codec.(serde.KeyCodec)
	if err == nil && !ok {
		err = fmt.Errorf("%s has no sort order; use -r 0", d.class.encoding)
	}
	return keys, value, err
}

type serialization struct{}

func (serialization) Name() string             { return "howdah.identity" }
func (serialization) Accept(t serde.Type) bool { return t.Go == reflect.TypeFor[datum]() }

func (serialization) Codec(t serde.Type) (serde.Codec, error) {
	return datumCodec{&class{encoding: t.Encoding}}, nil
}

type datumCodec struct{ class *class }

func (c datumCodec) Encoding() serde.Encoding          { return c.class.encoding }
func (datumCodec) EncodingOf(value any) serde.Encoding { return value.(*datum).class.encoding }
func (datumCodec) New() any                            { return new(datum) }

func (datumCodec) Append(dst []byte, value any) ([]byte, error) {
	return append(dst, value.(*datum).bytes...), nil
}

// Decode keeps src, which is safe since no code changes a datum.
func (c datumCodec) Decode(src []byte, value any) error {
	*value.(*datum) = datum{c.class, src}
	return nil
}

func (datumCodec) AppendText(dst []byte, value any) ([]byte, error) {
	codec, decoded, err := value.(*datum).decode()
	if err != nil {
		return nil, err
	}
	return codec.AppendText(dst, decoded)
}

func (datumCodec) AppendOrder(dst []byte, value any) ([]byte, error) {
	codec, decoded, err := value.(*datum).decodeKey()
	if err != nil {
		return nil, err
	}
	return codec.AppendOrder(dst, decoded)
}

func (datumCodec) Hash(value any) (int32, error) {
	codec, decoded, err := value.(*datum).decodeKey()
	if err != nil {
		return 0, err
	}
	return codec.Hash(decoded)
}
