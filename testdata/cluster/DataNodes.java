// Many DataNodes in one JVM, for `cluster` with CLUSTER_DATANODES over 2: DataNodes DATA SWITCHES COUNT.
// Each has DISK, SSD and ARCHIVE storage and free ports. Number N runs while the file SWITCHES/datanodeN.on
// exists, and SWITCHES/datanodeN.running follows that once it is so.

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

public class DataNodes {
  public static void main(String[] args) {
    try {
      serve(args[0], args[1], new DataNode[Integer.parseInt(args[2])]);
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1); // The other DataNodes' threads would keep the JVM alive.
    }
  }

  static void serve(String data, String switches, DataNode[] nodes) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    for (boolean announced = false; ; Thread.sleep(50)) {
      int serving = 0;
      for (int i = 0; i < nodes.length; i++) {
        String name = "datanode" + (i + 1);
        Path running = Path.of(switches, name + ".running");
        boolean on = Files.exists(Path.of(switches, name + ".on"));
        if (on && nodes[i] == null) {
          nodes[i] = start(data + "/data" + (i + 1));
        } else if (!on && nodes[i] != null) {
          nodes[i].shutdown();
          nodes[i] = null;
          Files.deleteIfExists(running);
        } else if (on && nodes[i].isDatanodeFullyStarted()) {
          serving++;
          if (!Files.exists(running)) Files.createFile(running);
        }
      }
      if (!announced && serving == nodes.length) {
        announced = true;
        System.err.println("All DataNodes serve");
      }
    }
  }

  static DataNode start(String dir) throws Exception {
    Configuration conf = new HdfsConfiguration();
    conf.set("dfs.datanode.data.dir", "[DISK]file://" + dir + ",[SSD]file://" + dir + "-ssd,[ARCHIVE]file://" + dir + "-archive");
    for (String key : new String[] {"address", "ipc.address", "http.address"}) conf.set("dfs.datanode." + key, "localhost:0");
    return DataNode.createDataNode(null, conf);
  }
}
