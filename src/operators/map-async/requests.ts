/** Tells a call when it sends an HTTP request, through `fetch`, `node:http` or a package on those. */
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";

let listeners: AsyncLocalStorage<() => void> | undefined;

export function watchingRequests<T>(onRequest: () => void, call: () => T): T {
  if (listeners === undefined) {
    listeners = new AsyncLocalStorage();
    for (const channel of ["undici:request:create", "http.client.request.start"])
      subscribe(channel, () => listeners!.getStore()?.());
  }
  return listeners.run(onRequest, call);
}
