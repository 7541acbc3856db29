import { SparkException } from "../../common/errors.ts";
import type { SparkEvents, SparkListener } from "../events.ts";
import { anyObject, field, FieldError, integer, text, texts, type JsonObject } from "./codecs.ts";
import { logFiles, logLines, type LogLine } from "./log-files.ts";
import {
  BRIDGE_FAILURE,
  DRIVER_FAILURE,
  FORMAT_FIELD,
  FORMAT_VERSION,
  LOGGED_EVENTS,
} from "./spark-json.ts";

const HOW_TO_GET_ONE = "A run writes one when given --conf spark.eventLog.enabled=true.";

/** Plays a stored event log, vonk's or Spark's, to a listener. Unknown events are passed over. */
export async function replayEventLog(path: string, listener: SparkListener): Promise<void> {
  let sparkProperties = {};
  let events = 0;
  let applications = 0;

  function post<Name extends keyof SparkEvents>(name: Name, line: JsonObject): void {
    const event = LOGGED_EVENTS[name]!.read(line, "it");
    if ("rddId" in event && Number.isNaN(event.rddId)) return;
    listener[name]?.("appId" in event ? { ...event, sparkProperties } : event);
  }

  function play(file: string, { text: json, number, isEnded }: LogLine): void {
    try {
      const line = anyObject.read(JSON.parse(json), "it");
      checkFormat(file, line);
      const name = field(line, "Event", text).replace(/^SparkListener/, "on");
      if (name === "onApplicationStart" && ++applications > 1) {
        throw new SparkException(
          `${file} holds a second run from line ${number} on. Keep each run in a file of its own.`,
        );
      }
      // Spark logs the settings in a separate event, before the application's start.
      if (name === "onEnvironmentUpdate") sparkProperties = field(line, "Spark Properties", texts);
      const failure =
        name === "onApplicationEnd"
          ? DRIVER_FAILURE.read(line, "it")
          : name === "vonk.DriverFailure" && BRIDGE_FAILURE.read(line, "it");
      if (failure && failure.exitCode !== 0) listener.onDriverFailure?.(failure);
      if (Object.hasOwn(LOGGED_EVENTS, name)) post(name as keyof SparkEvents, line);
      events++;
    } catch (error) {
      if (!(error instanceof SyntaxError || error instanceof FieldError)) throw error;
      // A run that is still going, or was killed, may have written half a line.
      if (error instanceof SyntaxError && !isEnded && events > 0) return;
      const fault = error instanceof SyntaxError ? "it is not one JSON object" : error.message;
      throw new SparkException(
        events === 0
          ? `${file} is not an event log. In line ${number}, ${fault}. ${HOW_TO_GET_ONE}`
          : `${file} is damaged at line ${number}: ${fault}. Remove that line to read the rest.`,
      );
    }
  }

  try {
    for (const file of logFiles(path)) {
      for await (const line of logLines(file)) if (line.text.trim() !== "") play(file, line);
    }
  } catch (error) {
    throw explained(path, error as NodeJS.ErrnoException);
  }
  if (applications === 0) {
    const fault = events === 0 ? "is empty" : "does not hold the start of a run";
    throw new SparkException(`The event log ${path} ${fault}. ${HOW_TO_GET_ONE}`);
  }
}

function checkFormat(file: string, line: JsonObject): void {
  const format = field(line, FORMAT_FIELD, integer, FORMAT_VERSION);
  if (format <= FORMAT_VERSION) return;
  throw new SparkException(
    `${file} is an event log of format ${format}, and this vonk reads up to format ` +
      `${FORMAT_VERSION}. Install a newer vonk.`,
  );
}

function explained(path: string, error: NodeJS.ErrnoException): Error {
  switch (error.code) {
    case undefined:
      return error;
    case "ENOENT":
      return new SparkException(`There is no event log at ${path}. ${HOW_TO_GET_ONE}`);
    case "ERR_ENCODING_INVALID_ENCODED_DATA":
      return new SparkException(
        `${path} is not UTF-8 text, as an event log is. Unpack it, or save it as UTF-8.`,
      );
    default:
      return new SparkException(`Cannot read the event log ${path}: ${error.message}`);
  }
}
