package vonk;

import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.plugin.*;
import org.apache.spark.util.SerializableConfiguration;

/** Connects tasks to the driver over Spark's RPC, and starts and stops their Node processes. */
public final class Plugin implements SparkPlugin {
  private static final String OPENED = "opened ";
  private static final String CLOSED = "closed ";
  static final String TIME_TO_CLOSE = "time to close?";

  private static volatile PluginContext executor;

  public DriverPlugin driverPlugin() {
    return new InDriver();
  }

  public ExecutorPlugin executorPlugin() {
    return new InExecutor();
  }

  /** Returns once the message is on its way to vonk's driver, ahead of the task's end. */
  static void tell(Message message) throws Exception {
    executor.ask(message.encode());
  }

  /** Sends a request to the bridge. The reply is null if the bridge has no such value. */
  static Object ask(String question) throws Exception {
    byte[] answer = (byte[]) executor.ask(question);
    if (answer.length == 0) return null;
    return SparkEnv.get().closureSerializer().newInstance().deserialize(ByteBuffer.wrap(answer), Scala.ANY);
  }

  /** Gives the bridge this executor's id and the endpoint of its Replies. */
  static void introduce(Object[] endpoint) throws Exception {
    executor.ask(endpoint);
  }

  static void announceNodes(boolean areOpen) throws Exception {
    ask((areOpen ? OPENED : CLOSED) + executor.executorID());
  }

  public static final class InDriver implements DriverPlugin {
    public Object receive(Object message) throws Exception {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      if (message instanceof byte[]) {
        Bridge.forward((byte[]) message);
      } else if (message instanceof Object[]) {
        Replies.introduced((Object[]) message);
      } else {
        Object answer = answer((String) message);
        if (answer != null) new ObjectOutputStream(bytes).writeObject(answer);
      }
      return bytes.toByteArray();
    }

    /** Spark calls this after it has told the executors to stop, and while they can still be heard. */
    public void shutdown() {
      Closing.await(NodePool.LAST_MOMENTS_MS);
    }

    private static Object answer(String question) {
      if (question.equals("hadoop")) return new SerializableConfiguration(Bridge.spark.hadoopConfiguration());
      if (question.equals(TIME_TO_CLOSE)) return Closing.answer();
      if (Secrets.answers(question)) return Secrets.answer(question);
      if (question.startsWith(CLOSED)) Closing.closed(question.substring(CLOSED.length()));
      else if (question.startsWith(OPENED)) Closing.opened(question.substring(OPENED.length()));
      else return Registry.answer(question);
      return null;
    }
  }

  public static final class InExecutor implements ExecutorPlugin {
    public void init(PluginContext context, Map extraConf) {
      executor = context;
      NodePool.open();
    }

    public void shutdown() {
      NodePool.closeAtOnce();
    }
  }
}
