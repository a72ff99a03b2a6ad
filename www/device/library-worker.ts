// One library of the benchmark, in a worker of its own. It is loaded only now, and from this site.

import type { Device } from 'tenrec';
import type { Start } from '../../benches/browser/library.ts';
import { createRunner } from '../../benches/browser/runner.ts';
import type { Runner } from '../../benches/host.ts';
import type { Row } from '../../benches/rows.ts';
import { expose } from '../common/expose.ts';

const adapters = import.meta.glob<Start>('./{tenrec,jax-js,jax-js-jit,tfjs}.ts', {
  base: '../../benches/browser/libraries',
  import: 'default',
});

let runner: Runner;

export const api = expose({
  async start({ library, device }: { library: string; device: Device }) {
    const start = (await adapters[`./${library}.ts`]?.()) as Start;
    runner = createRunner(await start(1, device));
  },
  prepare: (row: Row) => runner.prepare(row),
  time: (calls: number) => runner.time(calls),
  read: () => runner.read(),
});
