package vonk;

import java.io.*;
import java.net.*;
import java.util.*;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkContext;

/** The application that spark-submit starts. It does what vonk's driver tells it over a socket. */
public final class Bridge {
  private static DataOutputStream toDriver;
  static volatile SparkContext spark;
  private static volatile HadoopFiles files;
  private static volatile Staging staging;
  private static Jobs jobs;

  public static void main(String[] arguments) throws Exception {
    // The port and the secret come on standard input, which no other user can see.
    BufferedReader lifeline = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    int port = Integer.parseInt(lifeline.readLine());
    Socket socket = new Socket(InetAddress.getByName("127.0.0.1"), port);
    socket.setTcpNoDelay(true);
    toDriver = new DataOutputStream(new BufferedOutputStream(socket.getOutputStream(), 1 << 16));
    toDriver.writeBytes(lifeline.readLine());
    toDriver.flush();
    final InputStream commands = new BufferedInputStream(socket.getInputStream(), 1 << 16);
    new Thread("vonk-commands") {
      public void run() {
        serve(new DataInputStream(commands));
      }
    }.start();
    // This read returns when the driver stops its context, or is killed.
    lifeline.read();
    try {
      if (spark != null) spark.stop();
      if (staging != null) staging.close();
      if (files != null) files.removeTemporary();
    } finally {
      System.exit(0);
    }
  }

  static void send(Message message) {
    try {
      forward(message.encode());
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  static synchronized void forward(byte[] message) {
    try {
      toDriver.write(message);
      toDriver.flush();
    } catch (IOException error) {
      // The driver has exited, which the main thread is about to notice.
    }
  }

  private static void serve(DataInputStream commands) {
    try {
      while (true) {
        Message command = Message.read(commands);
        Message reply;
        try {
          reply = obey(command);
        } catch (Throwable error) {
          // This command has no reply to carry the error, and later jobs would lack their data.
          if (command.text("type").equals("publish")) throw new IllegalStateException(error);
          error.printStackTrace();
          reply = Message.failure(error);
        }
        if (command.head.has("call")) send(reply.with("call", (long) command.integer("call")));
      }
    } catch (IOException error) {
      // As in `forward`.
    } catch (Throwable error) {
      error.printStackTrace();
      System.exit(1);
    }
  }

  private static Message obey(Message command) throws Exception {
    String type = command.text("type");
    Message reply = new Message("reply");
    if (type.equals("start")) return start(command);
    if (type.equals("file")) return files.obey(command);
    if (type.equals("staging")) return staging.obey(command);
    if (type.equals("parallelism")) return reply.with("count", (long) spark.defaultParallelism());
    if (type.equals("ship")) spark.addFile(Bundles.pack(command).getPath());
    else if (type.equals("job")) jobs.submit(command);
    else if (type.equals("cancel")) jobs.cancel(command.integer("job"));
    else if (type.equals("reply")) Replies.push(command);
    else if (type.equals("close")) Closing.closeAll(command);
    else if (type.equals("publish")) Registry.publish(command);
    else if (type.equals("s3Access")) Secrets.shareS3Access(command);
    else if (type.equals("driverFailure")) spark.listenerBus().post(new DriverFailure(command));
    else if (type.equals("unload")) Registry.unload(command.text("key"));
    else if (type.equals("discard")) Registry.discard(command.text("key"));
    else if (type.equals("release")) Registry.release(command.text("key"));
    else throw new IllegalArgumentException("Unknown command " + type);
    return reply;
  }

  private static Message start(Message command) throws Exception {
    SparkConf conf = new SparkConf();
    for (Json pair : command.field("settings").items()) {
      conf.set(pair.item(0).text(), pair.item(1).text());
    }
    String warning = Memory.fitInContainer(conf);
    Secrets.hideSettings(conf, command.field("secretNames"));
    append(conf, "spark.plugins", Plugin.class.getName());
    // Shipping the first bundle at the start lets an executor start Node before its first task.
    append(conf, "spark.files", Bundles.pack(command).toURI().toString());
    append(conf, "spark.extraListeners", Events.class.getName());
    SparkContext started = new SparkContext(conf);
    if (started.isStopped()) throw new IllegalStateException("Spark gave up the application.");
    spark = started;
    files = new HadoopFiles(spark.hadoopConfiguration());
    staging = new Staging(spark.hadoopConfiguration(), command.text("waiting"));
    jobs = new Jobs(spark);
    return new Message("reply")
        .with("applicationId", spark.applicationId())
        .with("warning", warning == null ? "" : warning)
        .with("umask", (long) FsPermission.getUMask(spark.hadoopConfiguration()).toShort())
        .with("defaultScheme", FileSystem.getDefaultUri(spark.hadoopConfiguration()).getScheme())
        .with("uiUrl", spark.uiWebUrl().isDefined() ? (String) spark.uiWebUrl().get() : "");
  }

  private static void append(SparkConf conf, String key, String item) {
    String others = conf.get(key, "");
    conf.set(key, others.isEmpty() ? item : others + "," + item);
  }
}
