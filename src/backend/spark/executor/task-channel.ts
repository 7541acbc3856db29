import { type ChannelReply, DriverChannel } from "../../../task/driver-channel.ts";
import { fromBody, toBody } from "../work.ts";
import { call, send } from "./jvm.ts";

/** The JVM only answers, so a task that expects a reply asks it this often. That uses no network. */
const POLL_MS = 2;
/** One of Spark's tasks may use several Node processes in turn, whose requests must differ. */
const REQUEST_RANGE = 2 ** 48;

/** A task's channel to the driver, through the JVMs (Replies.java). */
export function openChannel(executorId: string): DriverChannel {
  let poll: NodeJS.Timeout | undefined;
  const fetchReplies = (): void => {
    const bodies = channel.awaitsReply ? call({ type: "replies" }).bodies : [];
    for (const body of bodies) channel.receive(fromBody<ChannelReply>(body));
    poll = channel.awaitsReply ? poll!.refresh() : undefined;
  };
  const channel = new DriverChannel(
    (message) => {
      send({ type: "channel", executorId }, [toBody(message)]);
      if (channel.awaitsReply) poll ??= setTimeout(fetchReplies, POLL_MS);
    },
    Math.floor(Math.random() * REQUEST_RANGE),
  );
  return channel;
}
