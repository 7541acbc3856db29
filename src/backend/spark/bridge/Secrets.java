package vonk;

import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;

/**
 * Keeps secrets out of Spark's event log and UI. The driver's secrets stay in the bridge, on the
 * driver's machine, so tasks ask it to redact their errors.
 */
final class Secrets {
  private static final String REGEX = "spark.redaction.regex";
  private static final String SPARKS_REGEX = "(?i)secret|password|token|access[.]?key";
  private static final String REDACTED = "*********(redacted)";
  private static final String REDACT = "secrets: redact ";
  private static final String PROPERTIES = "secrets: properties of ";
  private static final String S3_ACCESS = "secrets: access to S3";
  /** A local property that marks a job whose properties Spark has only in redacted form. */
  private static final String WITHHELD = "vonk.withheld";

  /** Longest first, since one may hold another. */
  private static volatile List values = new ArrayList();
  /** The properties of each job. They are never removed, since a shared stage can outlast its job. */
  private static final Map withheld = new ConcurrentHashMap();
  /** The driver's endpoint and current credentials, in JSON. */
  private static volatile String s3Access = "";

  /** Adds to the pattern that the user or spark-defaults.conf has set. */
  static void hideSettings(SparkConf conf, Json names) {
    StringBuilder regex = new StringBuilder("(?:" + conf.get(REGEX, SPARKS_REGEX) + ")|" + SPARKS_REGEX);
    regex.append("|spark\\.executorEnv\\.|[._-](api|account|private)?key\\b|://[^/\\s:@]*:[^/\\s]+@");
    for (Json name : names.items()) regex.append("|").append(Pattern.quote(name.text()));
    conf.set(REGEX, regex.toString());
  }

  /** Stores the secrets that come with a job, and marks the job's local properties. */
  static void remember(Message job, Properties properties) {
    List given = new ArrayList();
    for (Json value : job.field("secrets").items()) given.add(value.text());
    values = given;
    if (!job.head.has("withheld")) return;
    withheld.put(properties.getProperty(Jobs.JOB), job.field("withheld").toString());
    properties.setProperty(WITHHELD, "true");
  }

  /** In a task: the job's properties as the user set them, in JSON. */
  static String propertiesOf(TaskContext task) throws Exception {
    if (task.getLocalProperty(WITHHELD) == null) return task.getLocalProperty(Jobs.USER_PROPERTIES);
    return (String) Plugin.ask(PROPERTIES + task.getLocalProperty(Jobs.JOB));
  }

  /** Called in a task. */
  static String redact(String text) throws Exception {
    return (String) Plugin.ask(REDACT + text);
  }

  static void shareS3Access(Message command) {
    s3Access = command.text("settings");
  }

  /** Called in a task. */
  static String s3Access() throws Exception {
    return (String) Plugin.ask(S3_ACCESS);
  }

  static boolean answers(String question) {
    return question.startsWith(REDACT) || question.startsWith(PROPERTIES) || question.equals(S3_ACCESS);
  }

  static Object answer(String question) {
    if (question.equals(S3_ACCESS)) return s3Access;
    if (question.startsWith(PROPERTIES)) return withheld.get(question.substring(PROPERTIES.length()));
    String text = question.substring(REDACT.length());
    for (Object value : values) text = text.replace((String) value, REDACTED);
    return text;
  }
}
