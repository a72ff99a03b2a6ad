// The worker's half of `remote.ts`.

/** A function that a page can call. It may report any number of events before it gives its result. */
export type Handler = (input: never, report: (event: unknown) => void) => unknown;

export interface Request {
  id: number;
  method: string;
  input: unknown;
}

export interface Reply {
  id: number;
  kind: 'event' | 'result' | 'error';
  value: unknown;
}

export function expose<Api extends Record<string, Handler>>(api: Api): Api {
  // A playground program may replace the global.
  const send = postMessage.bind(globalThis) as (reply: Reply) => void;
  addEventListener('message', async ({ data: { id, method, input } }: MessageEvent<Request>) => {
    try {
      const value = await api[method]?.(input as never, (value) => send({ id, kind: 'event', value }));
      send({ id, kind: 'result', value });
    } catch (error) {
      send({ id, kind: 'error', value: (error as Error | undefined)?.message ?? `${error}` });
    }
  });
  return api;
}
