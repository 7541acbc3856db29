// The twins of ../workloads/formats, with Spark's own readers.
import org.apache.spark.sql.{DataFrame, DataFrameReader, SparkSession}

object FormatWorkloads {
  // The schema spares Spark a pass over the file, and two partitions a shuffle into 200.
  def reader(): DataFrameReader =
    SparkSession.builder().config("spark.sql.shuffle.partitions", "2").getOrCreate()
      .read.schema("id LONG, country STRING, product STRING, cents LONG")

  def revenue(sales: DataFrame): String =
    sales.groupBy("country").sum("cents").collect()
      .map(row => s"${row.getString(0)}:${row.getLong(1)}").sorted.mkString(",")

  def csv(data: String): String = revenue(reader().option("header", "true").csv(s"$data/sales.csv"))

  def jsonLines(data: String): String = revenue(reader().json(s"$data/sales.jsonl"))
}
