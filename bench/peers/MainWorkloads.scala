// The twins of ../workloads/main.
import org.apache.spark.SparkContext

case class Event(ts: Int, kind: String, amount: Int)

object MainWorkloads {
  def wordcount(sc: SparkContext, file: String): String =
    sc.textFile(file).flatMap(_.split(" ")).map(w => (w, 1)).reduceByKey(_ + _)
      .takeOrdered(10)(Ordering.by[(String, Int), (Int, String)](p => (-p._2, p._1)))
      .map { case (w, n) => s"$w:$n" }.mkString(",")

  def sort(sc: SparkContext, data: String, out: String): Unit =
    sc.textFile(s"$data/sort.txt").map(l => (l.substring(0, 10), l.substring(10))).sortByKey()
      .map(p => p._1 + p._2).saveAsTextFile(out)

  def join(sc: SparkContext, data: String): String = {
    val orders = sc.textFile(s"$data/orders.csv").map { l => val f = l.split(","); (f(1).toInt, f(2).toLong) }
    val customers = sc.textFile(s"$data/customers.csv").map { l => val f = l.split(","); (f(0).toInt, f(2)) }
    orders.join(customers).map { case (_, (cents, country)) => (country, cents) }.reduceByKey(_ + _)
      .collect().sortBy(_._1).map { case (c, n) => s"$c:$n" }.mkString(",")
  }

  // Per user: order the events by time, count sessions (gaps over 30 minutes) and total what was bought.
  def group(sc: SparkContext, data: String): String = {
    val (users, sessions, bought) = sc.textFile(s"$data/events.csv")
      .map { l => val f = l.split(","); (f(0), Event(f(1).toInt, f(2), f(3).toInt)) }
      .groupByKey()
      .map { case (_, events) =>
        val es = events.toArray.sortBy(_.ts)
        var sessions = 1L
        var bought = 0L
        var i = 0
        while (i < es.length) {
          if (i > 0 && es(i).ts - es(i - 1).ts > 1800) sessions += 1
          if (es(i).kind == "buy") bought += es(i).amount
          i += 1
        }
        (1L, sessions, bought)
      }
      .reduce((a, b) => (a._1 + b._1, a._2 + b._2, a._3 + b._3))
    s"users:$users,sessions:$sessions,bought:$bought"
  }

  // Ten rounds with damping 0.85 over cached adjacency lists. Scores are printed in thousandths.
  def pagerank(sc: SparkContext, data: String): String = {
    val targetsOf = sc.textFile(s"$data/edges.txt").map { l => val f = l.split(" "); (f(0).toInt, f(1).toInt) }
      .distinct().groupByKey().cache()
    val scores = (1 to 10).foldLeft(targetsOf.mapValues(_ => 1.0)) { (previous, _) =>
      targetsOf.join(previous)
        .flatMap { case (_, (targets, score)) => val share = score / targets.size; targets.map(t => (t, share)) }
        .reduceByKey(_ + _).mapValues(received => 0.15 + 0.85 * received)
    }
    scores.takeOrdered(10)(Ordering.by[(Int, Double), Double](p => -p._2))
      .map { case (id, rank) => s"$id:${math.round(rank * 1000)}" }.mkString(",")
  }
}
