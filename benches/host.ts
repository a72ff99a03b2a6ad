import type { Row } from './rows.ts';

/** The library that the others are compared with. */
export const SUBJECT = 'tenrec';
/** Yardsticks that are timed beside the peers: the hardware's limit, and oneDNN's bare matrix product. */
export const [LIMIT, ONEDNN] = ['limit', 'onednn'];

export const isPeer = (library: string) => ![SUBJECT, LIMIT, ONEDNN].includes(library);

/** One library in a process of its own, so that it shares no heap or compiled code with another. */
export interface Runner {
  /** Frees the previous row and loads this one's inputs. False if the library lacks the operation. */
  prepare(row: Row): Promise<boolean>;
  /** The milliseconds that `calls` calls take, each forced and then freed. */
  time(calls: number): Promise<number>;
  /** The result of one more call. */
  read(): Promise<Float32Array>;
}

/** Where libraries run: in the browser or natively. */
export interface Host {
  libraries: string[];
  /** Whether the report compares with each peer, besides the best. */
  ratioToEachPeer: boolean;
  /** Installs and starts `libraries`. What must be undone afterwards is passed to `defer`. */
  start(libraries: string[], threads: number, defer: Defer): Promise<Map<string, Runner>>;
}

export type Defer = (cleanUp: () => unknown) => void;

/** Runs `work`, and then what it deferred, latest first. */
export async function withCleanUp<T>(work: (defer: Defer) => Promise<T>): Promise<T> {
  const cleanUps: (() => unknown)[] = [];
  try {
    return await work((cleanUp) => cleanUps.unshift(cleanUp));
  } finally {
    for (const cleanUp of cleanUps) await cleanUp();
  }
}
