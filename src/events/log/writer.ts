import {
  appendFileSync,
  closeSync,
  existsSync,
  fstatSync,
  truncateSync,
  mkdirSync,
  openSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { SparkException } from "../../common/errors.ts";
import type { DriverFailure, SparkEvents, SparkListener } from "../events.ts";
import type { ListenerBus } from "../listener-bus.ts";
import { redacting } from "../redacted-events.ts";
import {
  DRIVER_FAILURE,
  FORMAT_FIELD,
  FORMAT_VERSION,
  LOGGED_EVENTS,
  SPARK_VERSION,
} from "./spark-json.ts";

/** The suffix of a log whose run has not ended. */
const IN_PROGRESS = ".inprogress";

/** These have writers of their own. */
const HELD_BACK = ["onApplicationEnd", "onAccumulatorUpdated"];

const BUFFER_CHARACTERS = 64 * 1024;

/** As in Spark: settings and error messages are not for every user of the machine. */
const FILE_MODE = 0o660;

/**
 * Writes the bus's events to `<dir>/<appId>.inprogress`, which loses that ending when the
 * application ends. Call it before the application starts. It throws if the file cannot be made.
 */
export function attachEventLog(bus: ListenerBus, dir: string, appId: string): void {
  const file = new LogFile(dir, appId, bus.logger("EventLoggingListener").error);
  const events = Object.entries(LOGGED_EVENTS).filter(([name]) => !HELD_BACK.includes(name));
  const writers = events.map(([name, codec]) => [
    name,
    (event: never) => file.append(name.slice("on".length), codec.write(event) as object),
  ]);
  const head: SparkListener = { onApplicationStart: (event) => writeHead(file, event) };
  const listeners = [head, accumulatorWriter(file), Object.fromEntries(writers), endWriter(file)];
  for (const listener of listeners) {
    bus.add(redacting(listener, bus.secrets, "file"));
  }
  // Flushed at once, so that the log has every started stage even if the driver is killed.
  const flush = (): void => file.flush();
  bus.add({
    onApplicationStart: flush,
    onStageSubmitted: flush,
    onJobEnd: flush,
  });
}

/** Each task updates accumulators, and only their values at the end of a job are kept. */
function accumulatorWriter(file: LogFile): SparkListener {
  const latest = new Map<number, SparkEvents["onAccumulatorUpdated"]>();
  const write = (): void => {
    for (const event of latest.values()) {
      file.append("AccumulatorUpdated", LOGGED_EVENTS.onAccumulatorUpdated!.write(event) as object);
    }
    latest.clear();
  };
  return {
    onAccumulatorUpdated: (event) => latest.set(event.id, event),
    onJobEnd: write,
    onApplicationEnd: write,
  };
}

/** A driver can fail after it has stopped its context, and the last line is then written again. */
function endWriter(file: LogFile): SparkListener {
  let end: SparkEvents["onApplicationEnd"] | undefined;
  let failure: DriverFailure | undefined;
  const write = (): void => {
    if (end === undefined) return;
    const fields = LOGGED_EVENTS.onApplicationEnd!.write(end) as object;
    file.finish({ ...fields, ...(failure && (DRIVER_FAILURE.write(failure) as object)) });
  };
  return {
    onApplicationEnd(event) {
      end = event;
      write();
    },
    onDriverFailure(event) {
      failure = event;
      write();
    },
  };
}

function lineOf(name: string, fields: object): string {
  return `${JSON.stringify({ Event: `SparkListener${name}`, ...fields })}\n`;
}

function writeHead(file: LogFile, { sparkProperties }: SparkEvents["onApplicationStart"]): void {
  file.append("LogStart", { "Spark Version": SPARK_VERSION, [FORMAT_FIELD]: FORMAT_VERSION });
  file.append("EnvironmentUpdate", {
    "JVM Information": {},
    // The History Server's list of jobs fails without a scheduler mode.
    "Spark Properties": { "spark.scheduler.mode": "FIFO", ...sparkProperties },
    "Hadoop Properties": {},
    "System Properties": {},
    "Metrics Properties": {},
    "Classpath Entries": {},
  });
}

/** Its writes are synchronous, so that it can also be finished while the process exits. */
class LogFile {
  private readonly path: string;
  private descriptor: number | undefined;
  private buffered = "";
  /** Where the last line starts, once the log is finished. */
  private endOffset: number | undefined;

  constructor(
    dir: string,
    appId: string,
    private readonly complain: (message: string) => void,
  ) {
    try {
      const folder = localFolder(dir);
      mkdirSync(folder, { recursive: true });
      this.path = unusedName(join(folder, appId));
      this.descriptor = openSync(this.path + IN_PROGRESS, "wx", FILE_MODE);
    } catch (error) {
      throw new SparkException(
        `Cannot write an event log in ${dir}: ${(error as Error).message}. ` +
          "Set spark.eventLog.dir to a folder on this machine that you may write to.",
      );
    }
  }

  append(name: string, fields: object): void {
    if (this.descriptor === undefined) return;
    this.buffered += lineOf(name, fields);
    if (this.buffered.length >= BUFFER_CHARACTERS) this.flush();
  }

  flush(): void {
    if (this.descriptor === undefined) return;
    try {
      writeFileSync(this.descriptor, this.buffered);
      this.buffered = "";
    } catch (error) {
      // A failure to write the log must not fail the job.
      this.close();
      this.complain(`The event log ${this.path + IN_PROGRESS} stops here: ${String(error)}`);
    }
  }

  /** Writes the last line. A second call replaces it, unless the log has been moved away. */
  finish(fields: object): void {
    const line = lineOf("ApplicationEnd", fields);
    if (this.endOffset !== undefined && existsSync(this.path)) {
      truncateSync(this.path, this.endOffset);
      return appendFileSync(this.path, line);
    }
    this.buffered += line;
    this.flush();
    if (this.descriptor === undefined) return;
    this.endOffset = fstatSync(this.descriptor).size - Buffer.byteLength(line);
    this.close();
    renameSync(this.path + IN_PROGRESS, this.path);
  }

  private close(): void {
    closeSync(this.descriptor!);
    this.descriptor = undefined;
  }
}

function localFolder(dir: string): string {
  if (/^file:/i.test(dir)) return fileURLToPath(dir);
  if (/^\w{2,}:\/\//.test(dir)) throw new Error("only local folders and file: URLs work");
  return resolve(dir);
}

/** Applications that start in the same millisecond can have the same id. */
function unusedName(path: string): string {
  for (let copy = 0; ; copy++) {
    const name = copy === 0 ? path : `${path}_${copy}`;
    if (!existsSync(name) && !existsSync(name + IN_PROGRESS)) return name;
  }
}
