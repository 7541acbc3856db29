// The twins of ../workloads/unkind.
import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD

case class Bucket(kind: String, minute: Int, band: Int)
case class Order(id: Int, cents: Int, day: Int)
case class Day(day: Int)
case class Gift(cents: Int, tags: Array[String])
case class Run(ids: Long, descents: Int, first: Double, last: Double)

object UnkindWorkloads {
  def summary[K](totals: RDD[(K, Long)]): String = {
    val (keys, sum, check) = totals.map { case (_, total) => (1L, total, (total % 1009) * (total % 1009)) }
      .reduce((a, b) => (a._1 + b._1, a._2 + b._2, a._3 + b._3))
    s"keys:$keys,sum:$sum,check:$check"
  }

  def rows(sc: SparkContext, file: String): RDD[Array[String]] = sc.textFile(file).map(_.split(","))

  def longKeys(sc: SparkContext, data: String): String =
    summary(sc.textFile(s"$data/urls.txt").map(url => (url, 1L)).reduceByKey(_ + _))

  def tupleKeys(sc: SparkContext, data: String): String =
    summary(rows(sc, s"$data/orders.csv").map(f => ((f(1).toInt % 1000, f(3).toInt), f(2).toLong)).reduceByKey(_ + _))

  def objectKeys(sc: SparkContext, data: String): String =
    summary(rows(sc, s"$data/events.csv").map { f =>
      val amount = f(3).toInt
      (Bucket(f(2), f(1).toInt / 60, amount / 200), amount.toLong)
    }.reduceByKey(_ + _))

  def floats(sc: SparkContext, data: String): String =
    summary(rows(sc, s"$data/readings.csv").map { f => val t = f(1).toDouble; (f(0).toDouble, (t, t)) }
      .reduceByKey((a, b) => (math.min(a._1, b._1), math.max(a._2, b._2)))
      .mapValues { case (low, high) => math.floor((high - low) * 1000).toLong })

  def uniqueKeys(sc: SparkContext, data: String): String =
    summary(rows(sc, s"$data/orders.csv").map(f => (s"${f(1)}/${f(3)}", f(2).toLong)).reduceByKey(_ + _))

  def hotKey(sc: SparkContext, data: String): String = {
    val orders = rows(sc, s"$data/orders.csv").map(f => (if (f(0).toInt % 10 == 0) f(1).toInt else 0, f(2).toLong))
    val names = rows(sc, s"$data/customers.csv").map(f => (f(0).toInt, f(1)))
    summary(orders.join(names).mapValues { case (cents, name) => cents + name.length })
  }

  def mixed(order: Int, cents: Int, day: Int): Any = cents % 5 match {
    case 0 => cents
    case 1 => s"order $order"
    case 2 => (cents, "card")
    case 3 => Day(day)
    case _ => Gift(cents, Array("gift", "express"))
  }

  def weight(value: Any): Long = value match {
    case cents: Int => cents
    case text: String => text.length
    case (cents: Int, method: String) => cents + method.length
    case Day(day) => day
    case Gift(cents, tags) => cents + tags.length
  }

  def mixedShapes(sc: SparkContext, data: String): String =
    summary(rows(sc, s"$data/orders.csv").map(f => (f(1).toInt, mixed(f(0).toInt, f(2).toInt, f(3).toInt)))
      .groupByKey().mapValues(_.foldLeft(0L)(_ + weight(_))))

  def centsPerDay(order: Order): Double = order.cents.toDouble / (order.day + 1)

  def sortBy(sc: SparkContext, data: String): String = {
    val runs = rows(sc, s"$data/orders.csv").map(f => Order(f(0).toInt, f(2).toInt, f(3).toInt))
      .sortBy(centsPerDay)
      .mapPartitions { orders =>
        var ids = 0L
        var descents = 0
        var first, last = Double.NaN
        for (order <- orders) {
          val key = centsPerDay(order)
          if (first.isNaN) first = key
          if (key < last) descents += 1
          last = key
          ids += order.id
        }
        Iterator(Run(ids, descents, first, last))
      }
      .collect()
    val sorted = runs.forall(_.descents == 0) && !runs.zip(runs.tail).exists { case (a, b) => b.first < a.last }
    s"ids:${runs.map(_.ids).sum},sorted:$sorted"
  }

  def manyPartitions(sc: SparkContext, data: String): String =
    summary(sc.textFile(s"$data/tiny.txt").flatMap(_.split(" ")).map(w => (w, 1L)).reduceByKey(_ + _, 2000))

  def tinyJobs(sc: SparkContext): String =
    "keys:" + (1 to 200).map(job => sc.range(0, 1000).map(n => (n % job, n)).reduceByKey(_ + _).count()).sum
}
