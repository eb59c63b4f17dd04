package streamingtest

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A job is a command line for which Hadoop defines every byte of the output.
type job struct {
	name string
	args []string
}

// newJob cuts line at spaces, and adds the rest as they are.
func newJob(name, line string, rest ...string) job {
	return job{name, append(strings.Split(strings.Join(strings.Fields(line), " "), " "), rest...)}
}

// commandLine writes to the folder output, and takes DIR for dir.
func (j job) commandLine(dir, output string) []string {
	args := slices.Concat(j.args, []string{"-output", output})
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "DIR", dir)
	}
	return args
}

func (j job) runHowdah(t *testing.T, dir string) parts {
	output := filepath.Join(dir, "howdah", j.name)
	runIn(t, dir, append([]string{"howdah", "streaming"}, j.commandLine(dir, output)...)...)
	return readParts(t, output)
}

const (
	lib       = "org.apache.hadoop.mapred.lib."
	scripts   = "-files scripts/words.sh,scripts/sum.sh "
	byFields  = " -partitioner " + lib + "KeyFieldBasedPartitioner "
	fourKeys  = "-D stream.num.map.output.key.fields=4 "
	compare   = "-D mapreduce.job.output.key.comparator.class=" + lib + "KeyFieldBasedComparator "
	copyTwice = " -mapper cat -reducer cat "
)

func sortedBy(name, options, line string) job {
	j := newJob(name, compare+line+copyTwice)
	j.args = append([]string{"-D", "mapreduce.partition.keycomparator.options=" + options}, j.args...)
	return j
}

var jobs = []job{
	newJob("wordcount", scripts+"-input words -mapper words.sh -reducer sum.sh -numReduceTasks 3"),
	newJob("combiner", scripts+"-D mapred.reduce.tasks=2 -input words/a.txt,words/b.txt -input words/*.gz -mapper words.sh -combiner sum.sh -reducer sum.sh"),
	newJob("combiner-spills", scripts+"-D howdah.combine.table.mb=1 -D mapreduce.task.io.sort.mb=1 -input many.txt -mapper words.sh -combiner sum.sh -reducer sum.sh -numReduceTasks 2"),
	newJob("combiner-cuts-keys", "-D stream.num.map.output.key.fields=4 -D mapred.text.key.partitioner.options=-k1,1 -input tabs.txt -combiner cat -numReduceTasks 3"+copyTwice+byFields),
	newJob("file", "-file scripts/words.sh -file scripts/sum.sh -input words/{a,b}.txt -mapper scripts/words.sh -reducer ./sum.sh"),
	newJob("odd-lines", "-input odd.txt -mapper cat -reducer NONE"),
	newJob("odd-lines-sorted", "-input odd.txt -mapper cat -numReduceTasks 2 -reducer", "sh -c 'LC_ALL=C sort'"),
	newJob("carriage-returns", "-input one.txt -numReduceTasks 0 -mapper", `sh -c 'cat; printf "a\rb\r\n\r\r\nc"'`),
	newJob("map-only-parts", "-D fs.file.impl.disable.cache=true -D fs.local.block.size=4000 -D mapreduce.job.reduces=0 -input words/a.txt words/empty.txt -mapper", `awk 'END { print NR }'`),
	newJob("empty-partitions", "-input one.txt -mapper cat -numReduceTasks 3 -reducer", `awk 'END { print NR }'`),
	newJob("lazy", "-input one.txt -lazyOutput -numReduceTasks 3"+copyTwice),
	newJob("gzip", "-D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec -input few.txt"+copyTwice),
	newJob("words-of-a-command", "-files scripts/bare.sh -input one.txt -reducer NONE -mapper", `bare.sh  a"b c"d '' 'e "f' $HOME * g\ h | i	j "k`),
	newJob("quoted-values", "-D", `"my.key=a b"`, "-input", "one.txt", "-reducer", "NONE", "-cmdenv", `"FIRST=1"`, "-mapper", `"sh -c 'cat; echo $my_key $FIRST'"`),
	newJob("exit-ignored", "-D stream.non.zero.exit.is.failure=false -input few.txt -mapper", "sh -c 'cat; exit 3'", "-reducer", "head -n 2"),
	newJob("environment", "-fs local -jt local -conf side/more.xml -D my.own-key=${from.file}! -Dmapred.job.name=named -files scripts/settings.sh -jobconf older=a=b "+
		"-input few.txt -input one.txt -mapper settings.sh -reducer NONE -cmdenv FIRST=1 -cmdenv EMPTY= -cmdenv", "SECOND=2 THIRD=3 lost"),
	newJob("truncated", "-D stream.jobconf.truncate.limit=3 -D my.key=abcdef -input one.txt -reducer NONE -mapper", "sh -c 'cat; echo $my_key'"),
	newJob("side-files", "-files side/table.txt#renamed,side/folder -archives side/pack.tar#pack -input one.txt -reducer NONE -mapper",
		"sh -c 'cat - renamed folder/inner/note.txt pack/bare.sh'"),
	newJob("cache", "-cacheFile file://DIR/side/table.txt#cached -cacheArchive file://DIR/side/pack.tar#tools -input one.txt -mapper tools/words.sh -reducer", "cat - cached"),

	newJob("separators", "-D stream.map.output.field.separator=. -D stream.num.map.output.key.fields=3 -D stream.reduce.input.field.separator=<> "+
		"-D stream.reduce.output.field.separator=<> -D mapreduce.output.textoutputformat.separator=; -input dots.txt -numReduceTasks 2 -mapper cat -reducer", "sh -c 'LC_ALL=C sort'"),
	newJob("reduce-key-fields", "-D stream.reduce.output.field.separator=:: -D stream.num.reduce.output.key.fields=2 -D mapred.textoutputformat.separator= -input colons.txt"+copyTwice),
	newJob("key-only", "-D stream.reduce.input=keyonlytext -D stream.reduce.output=keyonlytext -input few.txt"+copyTwice),
	newJob("key-only-map", "-D stream.map.output=keyonlytext -input few.txt"+copyTwice),
	newJob("offsets", "-D stream.map.input.ignoreKey=false -D stream.map.input.field.separator=@ -input few.txt -mapper cat -reducer NONE"),

	newJob("partition-fields", fourKeys+"-D mapreduce.partition.keypartitioner.options=-k1,1 -input tabs.txt -numReduceTasks 4"+copyTwice+byFields),
	newJob("partition-characters", "-D map.output.key.field.separator=. -input dots.txt -numReduceTasks 5 -jobconf", slices.Concat(
		[]string{"mapreduce.partition.keypartitioner.options=-k2.2,3.1 -k 1.2 -k9"}, strings.Fields(copyTwice+byFields))...),
	newJob("partition-long-separator", "-D map.output.key.field.separator=:: -D mapred.text.key.partitioner.options=-k2,3 -input colons.txt -numReduceTasks 5"+copyTwice+byFields),
	newJob("partition-count", fourKeys+"-D num.key.fields.for.partition=2 -input tabs.txt -numReduceTasks 3"+copyTwice+byFields),
	newJob("partition-whole", "-D stream.num.map.output.key.fields=9 -input tabs.txt odd.txt -numReduceTasks 3 -mapper cat"+byFields),
	sortedBy("sort-secondary", "-k1,1 -k2,2nr -k4,4", fourKeys+"-D mapreduce.partition.keypartitioner.options=-k1,1 -input tabs.txt -numReduceTasks 3"+byFields),
	sortedBy("sort-characters", "-r -k3.2,3.3 -k2n,2 -k4", fourKeys+"-input tabs.txt"),
	sortedBy("sort-dots", "-k3,3r -k1", "-D mapreduce.map.output.key.field.separator=. -input dots.txt"),
	sortedBy("sort-numbers", "-n", "-input numbers.txt"),
	sortedBy("sort-numbers-reversed", "-nr", "-input numbers.txt"),
	sortedBy("sort-combined", "-k2,2n -k4,4", fourKeys+"-input tabs.txt -combiner cat"),

	newJob("aggregate", "-input aggregate.txt -mapper cat -reducer aggregate -numReduceTasks 2"),
	newJob("aggregate-words", "-files scripts/words.sh -input words -reducer aggregate -mapper", "words.sh LongValueSum:"),
	newJob("identity", "-input words/a.txt -numReduceTasks 3"),
	newJob("identity-classes", "-input few.txt -inputformat org.apache.hadoop.mapred.KeyValueTextInputFormat -mapper "+lib+"IdentityMapper -reducer cat"),
	newJob("identity-reducer", "-input few.txt -mapper cat -reducer "+lib+"IdentityReducer"),
	newJob("key-value", "-D key.value.separator.in.input.line=. -input dots.txt -inputformat KeyValueTextInputFormat -mapper cat -reducer NONE"),
	newJob("n-lines", "-D mapreduce.input.lineinputformat.linespermap=2 -input few.txt -inputformat "+lib+"NLineInputFormat -reducer NONE -mapper", `awk '{ printf "%s;", $0 }'`),
	newJob("n-lines-of-one-length", "-input even.txt -inputformat "+lib+"NLineInputFormat -reducer NONE -mapper cat"),
	newJob("sequence-as-text", "-input sequencefile/{bytes,double,null-value,vlong,block-gzip}.seq -inputformat SequenceFileAsTextInputFormat -mapper cat -reducer NONE"),
	newJob("sequence-raw", "-input sequencefile/{bytes,int}.seq -inputformat org.apache.hadoop.mapred.SequenceFileInputFormat -mapper cat -reducer NONE"),
	newJob("sequence-output", "-input few.txt -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat"+copyTwice),
	newJob("avro-as-text", "-input avro/{order-deflate,tree,key-value}.avro -inputformat org.apache.avro.mapred.AvroAsTextInputFormat -mapper cat -reducer NONE"),
}
