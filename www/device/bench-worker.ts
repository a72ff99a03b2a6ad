// Has the libraries take turns on each row, by the method of `npm run bench`.

import type { Device } from 'tenrec';
import type { Runner } from '../../benches/host.ts';
import { measure, type Timing } from '../../benches/measure.ts';
import type { Row } from '../../benches/rows.ts';
import { expose } from '../common/expose.ts';
import { Remote } from '../common/remote.ts';
import LibraryWorker from './library-worker.js?worker';
import type { api as libraryApi } from './library-worker.ts';

export interface Timed {
  /** The row, or a library that could not start. */
  name: string;
  /** By library, or else what went wrong. */
  timings: Map<string, Timing> | string;
}

async function start(library: string, device: Device): Promise<Runner> {
  const remote = new Remote<typeof libraryApi>(LibraryWorker);
  const named = <T>(call: Promise<T>) =>
    call.catch((error: Error) => Promise.reject(new Error(`${library}: ${error.message}`)));
  await remote.call('start', { library, device });
  return {
    prepare: (row) => named(remote.call('prepare', row)),
    time: (calls) => named(remote.call('time', calls)),
    read: () => named(remote.call('read', undefined)),
  };
}

async function bench(
  { device, libraries, rows }: { device: Device; libraries: string[]; rows: Row[] },
  report: (timed: Timed) => void,
): Promise<void> {
  const runners = new Map<string, Runner>();
  for (const name of libraries) {
    await start(name, device).then(
      (runner) => runners.set(name, runner),
      (error: Error) => report({ name, timings: `It could not start: ${error.message}` }),
    );
  }
  for (const row of rows)
    report({ name: row.name, timings: await measure(row, runners).catch((error: Error) => error.message) });
}

export const api = expose({ bench });
