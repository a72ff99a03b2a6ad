// Calls the functions that a worker exposes. Ending the worker stops any work at once, and frees all its tensors.

import type { Handler, Reply, Request } from './expose.ts';

/** What the calls that were under way reject with when their worker is stopped. */
export class Stopped extends Error {}

type Input<H extends Handler> = Parameters<H> extends [] ? undefined : Parameters<H>[0];

export class Remote<Api extends Record<string, Handler>> {
  #worker: Worker | undefined;
  #calls = new Map<number, Record<Reply['kind'], (value: never) => void>>();
  #lastId = 0;
  readonly #WorkerClass: new () => Worker;

  constructor(WorkerClass: new () => Worker) {
    this.#WorkerClass = WorkerClass;
  }

  /** Starts the worker if it is not running. */
  call<M extends keyof Api & string>(
    method: M,
    input: Input<Api[M]>,
    onEvent?: Parameters<Api[M]>[1],
  ): Promise<Awaited<ReturnType<Api[M]>>> {
    this.#worker ??= this.#start();
    const id = ++this.#lastId;
    this.#worker.postMessage({ id, method, input } satisfies Request);
    return new Promise((result, error) =>
      this.#calls.set(id, { event: onEvent ?? (() => {}), result, error }),
    );
  }

  stop(reason: Error = new Stopped()): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    for (const { error } of this.#calls.values()) error(reason as never);
    this.#calls.clear();
  }

  #start(): Worker {
    const worker = new this.#WorkerClass();
    worker.onmessage = ({ data: { id, kind, value } }: MessageEvent<Reply>) => {
      this.#calls.get(id)?.[kind]((kind === 'error' ? new Error(value as string) : value) as never);
      if (kind !== 'event') this.#calls.delete(id);
    };
    worker.onerror = ({ message }) => this.stop(new Error(message || 'its worker could not be loaded'));
    return worker;
  }
}

/** Makes `task` run one at a time. Calls that come meanwhile become one more run, so a slider never builds a queue. */
export function coalesced(task: () => Promise<void>): () => Promise<void> {
  let [running, wanted] = [false, false];
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
