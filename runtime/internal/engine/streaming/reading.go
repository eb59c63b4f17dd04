package streaming

import (
	"errors"
	"fmt"
	"strings"

	"github.com/howdah/howdah/internal/data/avro/datum"
	"github.com/howdah/howdah/internal/data/avro/schema"
	"github.com/howdah/howdah/internal/data/avro/tabular"
	"github.com/howdah/howdah/internal/data/column"
	"github.com/howdah/howdah/internal/data/javatext"
	"github.com/howdah/howdah/internal/data/vint"
	"github.com/howdah/howdah/internal/wire/protocol"
	"github.com/howdah/howdah/runtime/internal/engine/catalog"
	"github.com/howdah/howdah/runtime/internal/table/textout"
	"github.com/howdah/howdah/serde"
	"github.com/howdah/howdah/serde/writable"
)

// A speller turns a serialized key or value into text, which lasts until its next call.
type speller func(serialized []byte) ([]byte, error)

// A reading says how the records of one split become a mapper's keys and values.
type reading struct {
	// key is nil if nobody looks at it.
	key, value speller
	// valueIsKey is for formats that have no key of their own. The value is then empty.
	valueIsKey bool
	form       lineForm
	// keys is set if they go to the sort as something other than text.
	keys serde.KeyCodec
}

func (o *options) newReading(split protocol.Split, toText bool) (r reading, err error) {
	r.form = o.mapper.input
	if o.ignoreKey {
		r.form.key = false
	}
	switch {
	case split.Value.Class == "": // The file is empty.
	case o.inputClass == avroAsTextInput:
		r.valueIsKey = true
		r.value, err = spellDatum(split.Value)
	case o.inputClass == textInput && split.Value.Class == serde.AvroClass:
		r.valueIsKey, r.form = true, lineForm{key: true}
		r.value, err = spellRow(split.Value)
	default:
		err = o.readWritables(&r, split, toText)
	}
	if err != nil {
		return r, fmt.Errorf("%s cannot become lines: %w", split.Path, err)
	}
	return r, nil
}

func (o *options) readWritables(r *reading, split protocol.Split, toText bool) (err error) {
	asText := o.inputClass == sequenceAsTextInput
	for _, class := range []string{split.Key.Class, split.Value.Class} {
		printsAsItself := toText && class != writable.NullClass && class != writable.BytesClass
		if o.mapper.copies() && !asText && class != writable.TextClass && !printsAsItself {
			return fmt.Errorf("with no mapper its %s would be copied as such; give one, or use \"howdah run identity\"", class)
		}
	}
	if r.value, err = o.spellWritable(split.Value, asText); err != nil || !r.form.key && !o.mapper.copies() {
		return err
	}
	if r.key, err = o.spellWritable(split.Key, asText); err != nil || o.reducers == 0 || !o.keepsKeyClass() || split.Key.Class == writable.TextClass {
		return err
	}
	codec, err := catalog.Factory(o.settings).Codec(serde.Type{Encoding: split.Key})
	if r.keys, _ = codec.(serde.KeyCodec); r.keys == nil {
		return errors.Join(err, fmt.Errorf("%s has no sort order", split.Key))
	}
	return nil
}

// spellWritable gives what toString does in Java. Unless asText is set, a Text or a BytesWritable
// is its own bytes.
func (o *options) spellWritable(encoding serde.Encoding, asText bool) (speller, error) {
	switch {
	case encoding.Class == writable.TextClass && !asText:
		return textContent, nil
	case encoding.Class == writable.BytesClass && !asText:
		return bytesContent, nil
	}
	codec, err := catalog.Factory(o.settings).Codec(serde.Type{Encoding: encoding})
	if err != nil {
		return nil, fmt.Errorf("it holds the Java class %s, and no task has a JVM: %w", encoding, err)
	}
	value := codec.New()
	wrapped, _ := value.(fmt.Stringer)
	var text []byte
	return func(serialized []byte) (_ []byte, err error) {
		if err = codec.Decode(serialized, value); err == nil && encoding.Class == serde.AvroClass {
			text = append(text[:0], wrapped.String()...)
		} else if err == nil {
			text, err = codec.AppendText(text[:0], value)
		}
		return javatext.ToValidUTF8(text), err
	}, nil
}

var errLength = errors.New("a key or value has another length than it claims")

func textContent(serialized []byte) ([]byte, error) {
	length, size := vint.Read(serialized)
	if size == 0 || length != int64(len(serialized)-size) {
		return nil, errLength
	}
	return serialized[size:], nil
}

func bytesContent(serialized []byte) ([]byte, error) {
	d := writable.NewDecoder(serialized)
	if int(d.Int32()) != d.Len() || d.Err() != nil {
		return nil, errLength
	}
	return d.Bytes(d.Len()), nil
}

// spellDatum gives what AvroAsTextInputFormat does: bytes as they are, and any other datum as Java
// prints a record's field. A record of one field is serialized just as that field is.
func spellDatum(encoding serde.Encoding) (speller, error) {
	root, err := schema.Parse(encoding.Schema)
	if err != nil {
		return nil, err
	}
	var reader datum.Reader
	if root.Kind == schema.Bytes {
		return func(serialized []byte) ([]byte, error) {
			reader.Reset(serialized)
			content := reader.Bytes()
			return content, reader.Finish()
		}, nil
	}
	encoding.Schema = `{"type": "record", "name": "HowdahStreamingLine", "fields": [{"name": "f", "type": ` + encoding.Schema + `}]}`
	codec, err := catalog.Factory(nil).Codec(serde.Type{Encoding: encoding})
	if err != nil {
		return nil, err
	}
	record := codec.New()
	var text []byte
	return func(serialized []byte) ([]byte, error) {
		if err := codec.Decode(serialized, record); err != nil {
			return nil, err
		}
		printed := record.(fmt.Stringer).String()
		field, isWhole := strings.CutPrefix(printed, `{"f": `)
		if !isWhole {
			return nil, errors.New(printed)
		}
		text = append(text[:0], field[:len(field)-1]...)
		return text, nil
	}, nil
}

// spellRow gives a row as the JSON that "howdah cat" prints.
func spellRow(encoding serde.Encoding) (speller, error) {
	root, err := schema.Parse(encoding.Schema)
	if err != nil {
		return nil, err
	}
	row, err := tabular.FromAvro(root)
	if err != nil {
		return nil, err
	}
	vector, fill, appendJSON := column.NewVector(row), tabular.NewFiller(root, row), textout.AppendJSON(row)
	var reader datum.Reader
	var text []byte
	return func(serialized []byte) ([]byte, error) {
		vector.Reset()
		reader.Reset(serialized)
		fill(&reader, vector)
		if err := reader.Finish(); err != nil {
			return nil, err
		}
		text = appendJSON(text[:0], vector, 0)
		return text, nil
	}, nil
}

// spell returns the texts of a record.
func (r *reading) spell(key, value []byte) (keyText, valueText []byte, err error) {
	if valueText, err = r.value(value); r.valueIsKey {
		return valueText, nil, err
	}
	if r.key != nil && err == nil {
		keyText, err = r.key(key)
	}
	return keyText, valueText, err
}
