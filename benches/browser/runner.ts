import type { Runner } from '../host.ts';
import { makeInputs } from '../inputs.ts';
import type { Call, Library } from './library.ts';

/** A larger result takes seconds to leave the page, so only every 61st element of it does. */
const [MOST_COMPARED, SAMPLE_STEP] = [2 ** 18, 61];

/** Runs rows in a library that has started in this page or worker. */
export function createRunner<T>({ lacks, upload, force, read, free, prepare }: Library<T>): Runner {
  let inputs: T[] = [];
  let prepared: Call<T> | undefined;

  function current(): Call<T> {
    if (!prepared) throw new Error('No row is prepared');
    return prepared;
  }

  return {
    async prepare(row) {
      prepared?.dispose?.();
      for (const input of inputs) free(input);
      [inputs, prepared] = [[], undefined];
      if (row.inputs.some(({ dtype }) => lacks?.includes(dtype))) return false;
      inputs = makeInputs(row).map(upload);
      for (const input of inputs) await force?.(input);
      prepared = await prepare(row, inputs);
      return prepared !== undefined;
    },
    async time(calls) {
      const call = current();
      const start = performance.now();
      for (let i = 0; i < calls; i++) {
        const result = call();
        if (force) await force(result);
        free(result);
      }
      return performance.now() - start;
    },
    async read() {
      const result = current()();
      const values = new Float32Array(await read(result));
      free(result);
      const step = values.length > MOST_COMPARED ? SAMPLE_STEP : 1;
      return new Float32Array(Math.ceil(values.length / step)).map((_, i) => values[i * step] as number);
    },
  };
}
