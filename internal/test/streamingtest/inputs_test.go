package streamingtest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// makeInputs returns a folder with all that the jobs read.
func makeInputs(t *testing.T) string {
	dir := t.TempDir()
	must(t, os.CopyFS(filepath.Join(dir, "scripts"), os.DirFS("testdata/scripts")))
	for _, format := range []string{"avro", "sequencefile"} {
		must(t, os.CopyFS(filepath.Join(dir, format), os.DirFS(root+"/testdata/samples/"+format)))
	}
	random := rand.New(rand.NewPCG(17, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	word := func() string {
		return pick("a", "b", "ab", "é", "日本", "😀", "\uff21", "Zz", "the") + pick("", "", "s", "ing", "0", "-x")
	}
	number := func() string {
		return pick("", "-") + fmt.Sprint(1+random.IntN(1<<random.IntN(20))) + pick("", "", ".5", ".25", ".050", "0000000000000000000000")
	}
	lines := func(count int, line func(i int) string) string {
		var text strings.Builder
		for i := range count {
			text.WriteString(line(i) + "\n")
		}
		return text.String()
	}
	words := func(int) string { return word() + " " + word() + " " + word() }
	// The last field makes each key unique, and so the order defined.
	fields := func(separator string) func(int) string {
		return func(i int) string {
			return strings.Join([]string{word(), number(), word(), fmt.Sprintf("%05d", i)}, separator)
		}
	}
	var zipped, archive bytes.Buffer
	zipper, packer := gzip.NewWriter(&zipped), tar.NewWriter(&archive)
	_, err := zipper.Write([]byte(lines(50, words)))
	must(t, errors.Join(err, zipper.Close(), packer.AddFS(os.DirFS("testdata/scripts")), packer.Close()))
	for name, content := range map[string]string{
		"words/a.txt": lines(900, words), "words/b.txt": lines(300, words), "words/c.txt.gz": zipped.String(), "words/empty.txt": "",
		"many.txt": lines(60_000, words), "few.txt": "one\ntwo 2\nthree\tIII\nfour\nfive", "one.txt": "only\n", "even.txt": "aa\nbb\ncc\ndd\n",
		"tabs.txt": lines(400, fields("\t")), "dots.txt": lines(400, fields(".")), "colons.txt": lines(400, fields("::")),
		"odd.txt": "\xef\xbb\xbfmark\n\n\tno key\nno value\t\nk1\tv\tw\ncr\rcrlf\r\n\xff\xfe\tbad\xc3\nnul\x00\t\x00\n" +
			strings.Repeat("k", 126) + "\tv\n" + strings.Repeat("k", 127) + "\t" + strings.Repeat("v", 127) + "\nlong\t" + strings.Repeat("x", 700_000) + "\nlast",
		"numbers.txt": "10\n9\n-3\n-20\n0\n0.5\n-0.5\n007\n1.25\n1.3\n-1.25\n-1.3\n100000000000000000000\n" + strings.Repeat("9", 254) + "\n" + strings.Repeat("1", 300) + "\n",
		"aggregate.txt": lines(800, func(int) string {
			return pick("LongValueSum:", "longvaluemax:", "LongValueMin:", "DoubleValueSum:") + pick("x", "y:z") + "\t" + fmt.Sprint(random.IntN(2000)-1000) + "\n" +
				pick("StringValueMax:", "StringValueMin:", "UniqValueCount:", "ValueHistogram:") + pick("p", "q") + "\t" + word()
		}) + "ValueHistogram:p\tweighed\t40\nDoubleValueSum:big\t 1.5e10d\n",
		"side/table.txt": "from a side file\n", "side/pack.tar": archive.String(), "side/folder/inner/note.txt": "from a folder\n",
		"side/more.xml": "<configuration><property><name>from.file</name><value>xml</value></property></configuration>",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return dir
}
