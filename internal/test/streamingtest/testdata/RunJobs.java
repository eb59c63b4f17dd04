import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/** Runs Hadoop Streaming once for each line of a file, whose arguments are separated by NUL. */
public class RunJobs {
  public static void main(String[] args) throws Exception {
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      Configuration conf = new Configuration();
      conf.setInt("mapreduce.client.progressmonitor.pollinterval", 20);
      conf.setInt("mapreduce.task.io.sort.mb", 8);
      System.out.println("Status " + ToolRunner.run(conf, new StreamJob(), line.split("\0", -1)));
    }
    System.exit(0);
  }
}
