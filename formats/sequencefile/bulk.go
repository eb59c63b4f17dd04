package sequencefile

import "github.com/howdah/howdah/internal/data/frame"

// The task host calls AppendRecords before each NextKeyValue, and WriteRecords before each Write.
// They take a block's short records in one loop, as package frame lays them out.

func (r *reader) AppendRecords(batch []byte, size int) (_ []byte, records int) {
	b := &r.block
	keys, values := b.keys.data, b.values.data
	most := int(min(b.records, int64(len(b.keys.sizes)), int64(len(b.values.sizes))))
	keySizes, valueSizes := b.keys.sizes[:most], b.values.sizes[:most]
	for ; records < most && len(batch) < size; records++ {
		keySize, valueSize := int(keySizes[records]), int(valueSizes[records])
		if keySize|valueSize >= frame.ShortLimit || keySize > len(keys) || valueSize > len(values) || keySize+valueSize > r.maxRecord {
			break
		}
		batch = append(appendKey(frame.AppendShortHeader(batch, keySize, valueSize), keys, keySize), values[:valueSize]...)
		keys, values = keys[keySize:], values[valueSize:]
	}
	b.records -= int64(records)
	b.keys, b.values = column{b.keys.sizes[records:], keys}, column{b.values.sizes[records:], values}
	return batch, records
}

func (w *blockWriter) WriteRecords(batch []byte, target byte) (rest []byte) {
	b := w.filling
	for room := w.blockBytes - b.size(); w.err == nil; {
		to, keySize, valueSize, short := frame.Short(batch)
		size := keySize + valueSize
		// The record that fills the block is left to Write.
		if room -= 2 + size; !short || to != int(target) || size > len(batch)-frame.ShortPrefix || size > w.maxRecord || room <= 0 {
			break
		}
		record := batch[frame.ShortPrefix:]
		b.records++
		b.keys.sizes = append(b.keys.sizes, byte(keySize))
		b.values.sizes = append(b.values.sizes, byte(valueSize))
		b.keys.data = appendKey(b.keys.data, record, keySize)
		b.values.data = append(b.values.data, record[keySize:size]...)
		batch = record[size:]
	}
	return batch
}

// appendKey appends the first size bytes of src. Most keys are few enough to be moved without a call.
func appendKey(dst, src []byte, size int) []byte {
	const usual = 16
	if size > usual || len(src) < usual || cap(dst)-len(dst) < usual {
		return append(dst, src[:size]...)
	}
	*(*[usual]byte)(dst[len(dst):cap(dst)]) = [usual]byte(src)
	return dst[:len(dst)+size]
}
