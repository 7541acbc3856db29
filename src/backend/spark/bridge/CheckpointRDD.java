package vonk;

import java.util.*;
import org.apache.spark.*;
import org.apache.spark.rdd.RDD;
import org.apache.spark.storage.*;

/** What a finished checkpoint holds, with none of the lineage that made it. */
public final class CheckpointRDD extends RDD {
  private final transient NodeRDD store;
  private final int storeId;
  private final String directory;

  CheckpointRDD(NodeRDD store) {
    super(store.context(), Scala.list(new ArrayList()), Scala.BYTES);
    this.store = store;
    this.storeId = store.id();
    this.directory = store.directory;
  }

  public Partition[] getPartitions() {
    Partition[] partitions = new Partition[store.getNumPartitions()];
    for (int i = 0; i < partitions.length; i++) partitions[i] = new NodePartition(i);
    return partitions;
  }

  public scala.collection.immutable.List getPreferredLocations(Partition partition) {
    List places = new ArrayList();
    BlockId block = new RDDBlockId(storeId, partition.index());
    for (Object holder : Scala.items(SparkEnv.get().blockManager().master().getLocations(block))) {
      places.add("executor_" + ((BlockManagerId) holder).host() + "_" + ((BlockManagerId) holder).executorId());
    }
    return Scala.list(places);
  }

  public scala.collection.Iterator compute(Partition partition, TaskContext task) {
    BlockId block = new RDDBlockId(storeId, partition.index());
    scala.Option cached = SparkEnv.get().blockManager().get(block, Scala.BYTES);
    if (cached.isDefined()) return ((BlockResult) cached.get()).data();
    try {
      if (directory != null) return new CheckpointFile(directory, partition.index()).read(task);
      throw NodeTask.failure(
          task,
          "Partition " + partition.index() + " of a local checkpoint was lost with its executor, and the"
              + " lineage before it was cut. Use checkpoint() with a folder that all workers share.");
    } catch (Exception error) {
      throw NodeTask.unchecked(error);
    }
  }
}
