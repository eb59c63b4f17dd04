// Package avro reads and writes Avro container files.
//
// Counts and sizes are zig-zag varints. The sync marker is 16 bytes that the writer chose:
//
//	file:     | "Obj" 1 | metadata | sync | block | block | ...
//	metadata: | count | key | value | ... | 0 |          holds avro.schema and avro.codec
//	block:    | count of datums | size | datums, compressed as one | sync |
//
// A block belongs to the split in which the marker before it starts.
//
// A file holds single datums, and Hadoop's records are pairs. See [Input] and [Output] for how the
// one becomes the other.
package avro

import "github.com/howdah/howdah/internal/data/avro/schema"

const (
	syncSize  = 16
	schemaKey = "avro.schema"
	codecKey  = "avro.codec"
	pairName  = "org.apache.avro.mapreduce.KeyValuePair"
	// oldPairName is the pair of the older mapred API.
	oldPairName = "org.apache.avro.mapred.Pair"
)

func isPair(n *schema.Node) bool {
	return (n.Name == pairName || n.Name == oldPairName) &&
		len(n.Fields) == 2 && n.Fields[0].Name == "key" && n.Fields[1].Name == "value"
}

// pairOf returns the schema that Java's AvroKeyValueOutputFormat writes.
func pairOf(key, value *schema.Node) *schema.Node {
	return &schema.Node{
		Kind: schema.Record, Name: pairName, Attributes: schema.Attributes{"doc": "A key/value pair"},
		Fields: []schema.Field{
			{Name: "key", Type: key, Attributes: schema.Attributes{"doc": "The key"}},
			{Name: "value", Type: value, Attributes: schema.Attributes{"doc": "The value"}},
		},
	}
}
