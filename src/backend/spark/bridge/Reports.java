package vonk;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.spark.util.AccumulatorV2;

/**
 * Carries what Node has to report, such as its accumulators. Spark merges it only for a task that
 * counts, and before that task's result, so merging is the moment to pass it on.
 */
public final class Reports extends AccumulatorV2 {
  private final List reports = new CopyOnWriteArrayList();

  public boolean isZero() {
    return reports.isEmpty();
  }

  public AccumulatorV2 copy() {
    Reports copy = new Reports();
    copy.reports.addAll(reports);
    return copy;
  }

  public void reset() {
    reports.clear();
  }

  public void add(Object report) {
    reports.add(report);
  }

  public void merge(AccumulatorV2 task) {
    Message message = new Message("reports");
    message.bodies.addAll(((Reports) task).reports);
    if (!message.bodies.isEmpty()) Bridge.send(message);
  }

  public Object value() {
    return Integer.valueOf(reports.size());
  }
}
