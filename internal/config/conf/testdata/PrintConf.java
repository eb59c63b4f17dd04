import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;

/** Prints each setting of an XML file as Hadoop reads it, as a URL query. */
public class PrintConf {
  public static void main(String[] args) {
    new org.apache.hadoop.mapred.JobConf(false); // Loads the old names of MapReduce's keys.
    var conf = new Configuration(false);
    conf.addResource(new Path(args[0]));
    for (var entry : conf) System.out.print(encode(entry.getKey()) + "=" + encode(conf.get(entry.getKey())) + "&");
  }

  static String encode(String text) { return URLEncoder.encode(text, StandardCharsets.UTF_8); }
}
