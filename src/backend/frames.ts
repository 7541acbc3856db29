/** Messages between vonk's own processes: a length, and then the value in V8's format. */
import { deserialize, serialize } from "node:v8";

const LENGTH_BYTES = 4;

export function toFrame(message: unknown): Buffer {
  const body = serialize(message);
  const frame = Buffer.allocUnsafe(LENGTH_BYTES + body.length);
  frame.writeUInt32LE(body.length);
  frame.set(body, LENGTH_BYTES);
  return frame;
}

/** Returns a function that takes the bytes as they arrive. */
export function frameReader<Message>(
  onMessage: (message: Message) => void,
): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let size = 0;
  let needed = LENGTH_BYTES;
  return (chunk) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size < needed) return;
    let bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    for (;;) {
      needed = LENGTH_BYTES + (bytes.length < LENGTH_BYTES ? 0 : bytes.readUInt32LE());
      if (bytes.length < needed) break;
      onMessage(deserialize(bytes.subarray(LENGTH_BYTES, needed)) as Message);
      bytes = bytes.subarray(needed);
    }
    chunks = bytes.length > 0 ? [bytes] : [];
    size = bytes.length;
  };
}
