import { Writable } from "node:stream";

type Stream = "stdout" | "stderr";

/**
 * Sends what tasks print through the driver. There it keeps its order with the results, lines of
 * different executors do not mix, and the stage bar makes way for it.
 */
export function relayOutput(
  terminals: Readonly<Record<Stream, boolean>>,
  send: (stream: Stream, chunk: Uint8Array) => void,
): void {
  for (const [name, fd] of [
    ["stdout", 1],
    ["stderr", 2],
  ] as const) {
    const stream = new Writable({
      write(chunk: Buffer, _, done) {
        send(name, chunk);
        done();
      },
    });
    const value = Object.assign(stream, { fd, isTTY: terminals[name] });
    Object.defineProperty(process, name, { value, configurable: true });
  }
}
