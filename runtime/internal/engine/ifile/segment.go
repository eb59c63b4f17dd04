package ifile

// A Segment is one sorted run: a payload and its four-byte checksum, in memory or in a local file.
type Segment struct {
	// Data holds the stored bytes. If it is nil, they are in the file Path, from Offset.
	Data   []byte
	Path   string
	Offset int64
	// RawLength is the size of the payload before compression. StoredLength is its size as
	// stored, with the checksum.
	RawLength, StoredLength int64

	// inMemory says that Data is part of a [Memory], where it is neither compressed nor summed.
	inMemory bool
}

// InMemory reports whether the segment lies in a [Memory].
func (s Segment) InMemory() bool { return s.inMemory }

// A File holds one segment for each partition, in order. Path is empty if they are in a [Memory].
type File struct {
	Path     string
	Segments []Segment
}

// Size returns the bytes that the segments take.
func (f File) Size() (size int64) {
	for _, segment := range f.Segments {
		size += segment.StoredLength
	}
	return size
}
