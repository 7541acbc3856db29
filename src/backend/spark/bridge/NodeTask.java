package vonk;

import com.fasterxml.jackson.databind.node.ArrayNode;
import java.io.*;
import java.nio.ByteBuffer;
import java.util.*;
import org.apache.spark.*;
import scala.Tuple2;

/** Has a Node process compute one partition. Iterates over its blocks, and serves its requests. */
final class NodeTask extends Lookahead {
  private static final long CANCELLATION_MS = 10000;

  private final NodeRDD rdd;
  private final NodePartition partition;
  private final TaskContext task;
  private TaskInputs inputs;
  private NodeProcess node;
  private HadoopFiles files;
  private int blockCount;
  /** Whether the task has ended in the JVM before Node had finished it. */
  private boolean isAbandoned;

  NodeTask(NodeRDD rdd, NodePartition partition, TaskContext task) {
    super(task);
    this.rdd = rdd;
    this.partition = partition;
    this.task = task;
  }

  /** Spark recognises a fetch failure by its class, so the exception must not be wrapped. */
  static RuntimeException unchecked(Exception error) {
    org.apache.spark.unsafe.Platform.throwException(error);
    return null;
  }

  static Message about(TaskContext task, Message message) {
    return message.with("taskId", task.taskAttemptId()).with("job", Long.parseLong(task.getLocalProperty(Jobs.JOB)));
  }

  /** The driver gets the message separately, so that it can show it without the JVM's stack. */
  static Exception failure(TaskContext task, String description) throws Exception {
    return failure(task, new Message("failed").with("description", description));
  }

  private static Exception failure(TaskContext task, Message message) throws Exception {
    task.killTaskIfInterrupted();
    Plugin.tell(about(task, message));
    if (message.field("isFinal").isTrue()) awaitCancellation(task);
    return new SparkException(Secrets.redact(message.text("description")));
  }

  /** Spark would try a failed task again, so the driver cancels the job before this one fails. */
  private static void awaitCancellation(TaskContext task) throws InterruptedException {
    long deadline = System.currentTimeMillis() + CANCELLATION_MS;
    while (!task.isInterrupted() && System.currentTimeMillis() < deadline) Thread.sleep(10L);
    task.killTaskIfInterrupted();
  }

  Object advance() throws Exception {
    if (inputs == null) begin();
    try {
      return nextBlock();
    } catch (NodeProcess.Ended ended) {
      Message crash = new Message("failed").with("description", "Node " + node.howItEnded());
      crash.with("lastWords", node.lastWords()).with("memory", NodePool.memory());
      NodePool.discard(node);
      node = null;
      throw failure(task, crash);
    }
  }

  private void begin() throws Exception {
    inputs = new TaskInputs(new File(NodePool.folder(), "input-" + task.taskAttemptId() + "-" + rdd.id() + "-" + partition.index()));
    Message message = about(task, new Message("task")).with("inputFile", inputs.file.getPath());
    inputs.gather(rdd, partition, task, message.head.putArray("extents"));
    message.head.put("stageId", task.stageId()).put("stageAttemptNumber", task.stageAttemptNumber());
    message.head.put("partitionId", task.partitionId()).put("numPartitions", task.numPartitions());
    message.head.put("attemptNumber", task.attemptNumber()).put("rdd", rdd.id()).put("partition", partition.index());
    message.with("properties", Secrets.propertiesOf(task));

    Bundles.unpack(Integer.parseInt(task.getLocalProperty(Jobs.BUNDLES)));
    try {
      node = NodePool.take(task);
    } catch (NodeProcess.Unusable problem) {
      throw failure(task, problem.getMessage());
    }
    ArrayNode unloaded = message.head.putArray("unloaded");
    if (node.unloadCount < Integer.parseInt(task.getLocalProperty(Jobs.UNLOADS))) {
      for (Object key : (List) Plugin.ask(Registry.unloadedSince(node.unloadCount))) unloaded.add((String) key);
      node.unloadCount += unloaded.size();
    }
    message.withBody(partition.work);
    node.send(inputs.key == null ? message : message.withBody(inputs.key));
  }

  private Object nextBlock() throws Exception {
    while (true) {
      int first = node.readInt();
      if (first < 0) return block(-first - 1);
      Message message = node.readMessage(first);
      String type = message.text("type");
      if (type.equals("succeeded") || type.equals("failed")) return end(message);
      if (type.equals("channel")) Replies.expect(task.taskAttemptId());
      if (message.head.has("call")) node.send(answer(message));
      else Plugin.tell(about(task, message));
    }
  }

  private Object block(int reducer) throws Exception {
    if (!rdd.writesShuffle) return node.readBlock(0);
    byte[] block = node.readBlock(TaskInputs.ORDER_BYTES);
    ByteBuffer.wrap(block).putInt(partition.index()).putInt(blockCount++);
    return new Tuple2(Integer.valueOf(reducer), block);
  }

  private Object end(Message message) throws Exception {
    if (message.field("owesClose").isTrue()) node.owesClose = true;
    NodePool.giveBack(node);
    node = null;
    if (isAbandoned) return null;
    task.killTaskIfInterrupted();
    if (message.text("type").equals("failed")) throw failure(task, message);
    rdd.reports.add(message.body(0));
    // For Spark's own UI.
    task.taskMetrics().inputMetrics().incBytesRead(message.field("bytesRead").number());
    task.taskMetrics().inputMetrics().incRecordsRead(message.field("recordsRead").number());
    task.taskMetrics().outputMetrics().setBytesWritten(message.field("bytesWritten").number());
    task.taskMetrics().outputMetrics().setRecordsWritten(message.field("recordsWritten").number());
    return null;
  }

  private Message answer(Message question) throws Exception {
    String type = question.text("type");
    Message reply = new Message("reply");
    if (type.equals("stage")) return reply.withBody(rdd.stage);
    if (type.equals("s3Access")) return reply.with("settings", Secrets.s3Access());
    if (type.equals("broadcast")) return broadcastFor(question);
    if (type.equals("replies")) return Replies.fetch(task.taskAttemptId());
    if (files == null) files = new HadoopFiles(HadoopFiles.configurationOfDriver());
    try {
      return files.obey(question);
    } catch (Exception error) {
      return Message.failure(error);
    }
  }

  /** Outside a task, any other request fails. */
  static Message broadcastFor(Message question) throws Exception {
    if (!question.text("type").equals("broadcast")) return Message.failure(new IOException("its task has ended"));
    Object broadcast = Plugin.ask(question.text("key"));
    Message reply = new Message("reply");
    return broadcast == null ? reply : reply.withBody(Registry.blocksOf(broadcast)[0]);
  }

  /** The process may hold unflushed work of earlier tasks, so it may end this task and close. */
  private void abandon() {
    isAbandoned = true;
    NodePool.cancel(node);
    try {
      while (node != null) nextBlock();
    } catch (Exception error) {
      NodePool.discard(node);
    }
  }

  void release() throws Exception {
    if (node != null) abandon();
    Replies.forget(task.taskAttemptId());
    if (inputs != null) inputs.file.delete();
    if (files != null) files.closeAll();
  }
}
