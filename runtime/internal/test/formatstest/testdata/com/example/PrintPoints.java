package com.example;

import java.io.*;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;

/** Prints a SequenceFile of a user's own classes, which it finds by the names in the header. */
public class PrintPoints {
  public static void main(String[] args) throws IOException {
    org.apache.log4j.LogManager.getLoggerRepository().setThreshold("OFF");
    var conf = new Configuration();
    conf.setClassLoader(PrintPoints.class.getClassLoader());
    try (var in = new SequenceFile.Reader(conf, SequenceFile.Reader.file(new Path(args[0])))) {
      var point = new Point();
      var names = new TextArrayWritable();
      while (in.next(point, names)) System.out.println(point.x + " " + point.y + " " + Arrays.toString(names.toStrings()));
    }
  }
}

class Point implements Writable {
  int x, y;

  @Override public void write(DataOutput out) throws IOException { out.writeInt(x); out.writeInt(y); }
  @Override public void readFields(DataInput in) throws IOException { x = in.readInt(); y = in.readInt(); }
}

class TextArrayWritable extends ArrayWritable {
  TextArrayWritable() { super(Text.class); }
}
