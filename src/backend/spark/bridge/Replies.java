package vonk;

import java.util.*;
import java.util.concurrent.*;
import org.apache.spark.SparkEnv;
import org.apache.spark.rpc.*;
import scala.runtime.*;

/**
 * Carries the answers of vonk's driver to running tasks. An answer may take long, as for a rate
 * limit, so the driver pushes it over Spark's RPC, and Node fetches it from its own JVM.
 */
public final class Replies implements RpcEndpoint {
  /** In the driver: the endpoint of each executor that has asked something, by its id. */
  private static final Map endpoints = new ConcurrentHashMap();
  /** In an executor: the answers that Node has not fetched, by the id of their task. */
  private static final Map waiting = new ConcurrentHashMap();
  private static boolean isListening;

  /** In an executor, before a task's question goes out. */
  static void expect(long taskId) throws Exception {
    waiting.putIfAbsent(Long.valueOf(taskId), new ConcurrentLinkedQueue());
    listen();
  }

  private static synchronized void listen() throws Exception {
    if (isListening) return;
    SparkEnv environment = SparkEnv.get();
    RpcEndpointRef endpoint = environment.rpcEnv().setupEndpoint("vonk-replies", new Replies());
    Plugin.introduce(new Object[] {environment.executorId(), endpoint});
    isListening = true;
  }

  static Message fetch(long taskId) {
    Message reply = new Message("reply");
    Queue queue = (Queue) waiting.get(Long.valueOf(taskId));
    while (queue != null && !queue.isEmpty()) reply.withBody((byte[]) queue.poll());
    return reply;
  }

  static void forget(long taskId) {
    waiting.remove(Long.valueOf(taskId));
  }

  /** In the driver. */
  static void introduced(Object[] executor) {
    endpoints.put(executor[0], executor[1]);
  }

  /** In the driver. An answer to an executor that has gone is dropped. */
  static void push(Message command) {
    RpcEndpointRef endpoint = (RpcEndpointRef) endpoints.get(command.text("executorId"));
    if (endpoint != null) endpoint.send(new Object[] {Long.valueOf(command.field("taskId").number()), command.body(0)});
  }

  public RpcEnv rpcEnv() {
    return SparkEnv.get().rpcEnv();
  }

  public scala.PartialFunction receive() {
    return scala.Function.unlift(new Deliver());
  }

  static final class Deliver extends AbstractFunction1 {
    public Object apply(Object message) {
      Object[] answer = (Object[]) message;
      Queue queue = (Queue) waiting.get(answer[0]);
      if (queue != null) queue.add(answer[1]);
      return new scala.Some(BoxedUnit.UNIT);
    }
  }
}
