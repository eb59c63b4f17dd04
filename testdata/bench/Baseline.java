import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.SnappyCodec;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.GenericOptionsParser;
import org.apache.hadoop.util.ToolRunner;

/** The workloads in Java, tuned for two cores: Baseline [-D key=value]... wordcount|sort|seqsort|avro IN OUT, or streaming FLAG... */
public class Baseline {
  public static void main(String[] argv) throws Exception {
    Configuration conf = new Configuration();
    for (String side : new String[] {"map", "reduce"}) {
      conf.setInt("mapreduce.local." + side + ".tasks.maximum", 2);
      conf.setInt("mapreduce.job.running." + side + ".limit", 2);
      conf.setInt("mapreduce." + side + ".memory.mb", 2048);
      conf.setBoolean("mapreduce." + side + ".speculative", false);
    }
    conf.setInt("mapreduce.task.io.sort.mb", 512);
    conf.setLong("fs.local.block.size", 128L << 20);
    conf.setInt("io.file.buffer.size", 128 << 10);
    conf.setInt("mapreduce.client.completion.pollinterval", 50);
    conf.setInt("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms", 100);
    conf.setFloat("mapreduce.job.reduce.slowstart.completedmaps", 1);
    conf.setInt("mapreduce.job.reduces", 2);
    String[] args = new GenericOptionsParser(conf, argv).getRemainingArgs();
    if (args[0].equals("streaming")) {
      conf.setInt("mapreduce.client.progressmonitor.pollinterval", 50);
      System.exit(ToolRunner.run(conf, new StreamJob(), Arrays.copyOfRange(args, 1, args.length)));
    }

    Job job = Job.getInstance(conf, "baseline " + args[0]);
    job.setOutputKeyClass(Text.class);
    switch (args[0]) {
      case "wordcount" -> {
        job.setMapperClass(TokenCounterMapper.class);
        job.setCombinerClass(IntSumReducer.class);
        job.setReducerClass(IntSumReducer.class);
        job.setOutputValueClass(IntWritable.class);
      }
      case "sort" -> {
        job.setInputFormatClass(KeyValueTextInputFormat.class);
        job.setOutputValueClass(Text.class);
      }
      case "seqsort" -> {
        job.setInputFormatClass(SequenceFileInputFormat.class);
        job.setOutputValueClass(Text.class);
        job.setOutputFormatClass(SequenceFileOutputFormat.class);
        FileOutputFormat.setOutputCompressorClass(job, SnappyCodec.class);
        SequenceFileOutputFormat.setOutputCompressionType(job, CompressionType.BLOCK);
      }
      case "avro" -> OrderSum.configure(job);
      default -> throw new IllegalArgumentException("no such workload: " + args[0]);
    }
    FileInputFormat.addInputPath(job, new Path(args[1]));
    FileOutputFormat.setOutputPath(job, new Path(args[2]));
    System.exit(job.waitForCompletion(false) ? 0 : 1);
  }
}
