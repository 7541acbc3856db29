package vonk;

import org.apache.spark.scheduler.SparkListenerEvent;

/** A line of Spark's event log for `vonk report`. The History Server passes over it. */
public final class DriverFailure implements SparkListenerEvent {
  public final int exitCode;
  /** Empty if there was none. */
  public final String error;

  DriverFailure(Message command) {
    exitCode = command.integer("exitCode");
    error = command.text("error");
  }

  public boolean logEvent() {
    return true;
  }
}
