import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.yarn.util.UnitsConversionUtil;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/**
 * Prints what Hadoop makes of each argument, as a line that is a URL query. An argument is an XML file,
 * "defaults", "renamed", or TYPE=TEXT.
 */
public class PrintConf {
  public static void main(String[] args) throws Exception {
    org.apache.log4j.LogManager.getLoggerRepository().setThreshold("OFF");
    new org.apache.hadoop.mapred.JobConf(false); // These load the defaults and the old names.
    new org.apache.hadoop.hdfs.HdfsConfiguration();
    new org.apache.hadoop.yarn.conf.YarnConfiguration();
    for (String arg : args) {
      try {
        answer(arg);
      } catch (RuntimeException e) {
        print("refused", e.toString());
      }
      System.out.println();
    }
  }

  static void answer(String arg) throws Exception {
    var conf = new Configuration(arg.equals("defaults"));
    if (arg.equals("renamed")) {
      var context = ((AtomicReference<?>) field(conf, "deprecationContext")).get();
      for (var old : ((Map<?, ?>) field(context, "deprecatedKeyMap")).entrySet()) {
        print((String) old.getKey(), String.join(",", (String[]) field(old.getValue(), "newKeys")));
      }
    } else if (arg.startsWith("/") || arg.equals("defaults")) {
      if (arg.startsWith("/")) conf.addResource(new Path(arg));
      for (var entry : conf) print(entry.getKey(), conf.get(entry.getKey()));
    } else {
      String[] typed = arg.split("=", 2);
      conf.set("k.memory-mb", typed[1]);
      Callable<Object> value = switch (typed[0]) {
        case "flag" -> () -> conf.getBoolean("k.memory-mb", true);
        case "whole" -> () -> conf.getLong("k.memory-mb", 0);
        case "number" -> () -> conf.getDouble("k.memory-mb", 0);
        default -> () -> {
          var wanted = ResourceUtils.getRequestedResourcesFromConfig(conf, "k.").get(0);
          return UnitsConversionUtil.convert(wanted.getUnits(), "Mi", wanted.getValue());
        };
      };
      print("value", value.call().toString());
    }
  }

  static Object field(Object owner, String name) throws Exception {
    var field = owner.getClass().getDeclaredField(name);
    field.setAccessible(true);
    return field.get(owner);
  }

  static void print(String key, String value) {
    System.out.print(URLEncoder.encode(key, StandardCharsets.UTF_8) + "=" + URLEncoder.encode(value, StandardCharsets.UTF_8) + "&");
  }
}
