import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { modelFile } from '../../examples/models/hub.ts';
import { type Defer, type Host, LIMIT, ONEDNN, type Runner, SUBJECT } from '../host.ts';
import { makeInputs } from '../inputs.ts';
import { type Ask, pythonProgram, rustProgram, scratchFolder, startChild } from './child.ts';

/** Drives a child process with one request for each method of `Runner`. */
function createRunner(ask: Ask, scratch: string): Runner {
  return {
    async prepare(row) {
      const model = row.model === undefined ? null : await modelFile(row.model, 'model.safetensors');
      const inputs = makeInputs(row).map(({ shape, values, dtype = 'float32' }, i) => {
        const path = join(scratch, `input-${i}`);
        writeFileSync(path, values);
        return { shape, dtype, path };
      });
      return ask({ method: 'prepare', operation: row.operation, steps: row.steps ?? 1, inputs, model });
    },
    time: (calls) => ask({ method: 'time', calls }),
    async read() {
      const path = join(scratch, 'result');
      await ask({ method: 'read', path });
      // Copied, as a small `Buffer` is a view into a shared pool.
      return new Float32Array(new Uint8Array(readFileSync(path)).buffer);
    },
  };
}

/** The hardware's limit, for vectors as wide as those of `lanes`. */
export function startLimit(lanes: 'native' | 'wasm', threads: number, defer: Defer): Runner {
  const ask = startChild(LIMIT, [...rustProgram(LIMIT), lanes], threads, defer);
  return {
    prepare: ({ work }) => ask({ method: 'prepare', work }),
    time: (calls) => ask({ method: 'time', calls }),
    read: () => Promise.reject(new Error('The limit has no result')),
  };
}

/** The Rust libraries and PyTorch on the CPU, each in a child process. */
export const native: Host = {
  libraries: [SUBJECT, 'pytorch', 'candle', 'burn', ONEDNN, LIMIT],
  ratioToEachPeer: true,
  async start(libraries, threads, defer) {
    const scratch = scratchFolder(defer);
    const start = (library: string): Runner => {
      if (library === LIMIT) return startLimit('native', threads, defer);
      const program = ['pytorch', ONEDNN].includes(library)
        ? pythonProgram('pytorch.py')
        : rustProgram('tenrec-bench');
      return createRunner(startChild(library, [...program, library], threads, defer), scratch);
    };
    return new Map(libraries.map((library) => [library, start(library)]));
  },
};
