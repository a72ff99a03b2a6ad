import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { modelFile } from '../../examples/models/hub.js';
import { type Host, type Runner, SUBJECT } from '../host.js';
import { makeInputs } from '../inputs.js';
import { type Ask, pythonProgram, rustProgram, scratchFolder, startChild } from './child.js';

/** Drives a child process with one request for each method of `Runner`. */
function createRunner(ask: Ask, scratch: string): Runner {
  return {
    async prepare(row) {
      // A row with no inputs is a model that only the browser's tenrec runs.
      if (row.inputs.length === 0) return false;
      const model =
        row.operation === 'minilm'
          ? await modelFile('sentence-transformers/all-MiniLM-L6-v2', 'model.safetensors')
          : null;
      const inputs = makeInputs(row).map(({ shape, values }, i) => {
        const path = join(scratch, `input-${i}`);
        writeFileSync(path, values);
        return { shape, path };
      });
      return ask({ method: 'prepare', operation: row.operation, steps: row.steps, inputs, model });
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

/** The Rust libraries and PyTorch on the CPU, each in a child process. */
export const native: Host = {
  libraries: [SUBJECT, 'pytorch', 'candle', 'burn'],
  ratioToEachPeer: true,
  async start(libraries, threads, defer) {
    const rust = libraries.some((library) => library !== 'pytorch') ? rustProgram('tenrec-bench') : [];
    const scratch = scratchFolder(defer);
    const runners = new Map<string, Runner>();
    for (const library of libraries) {
      const program = library === 'pytorch' ? pythonProgram('pytorch.py') : [...rust, library];
      runners.set(library, createRunner(startChild(library, program, threads, defer), scratch));
    }
    return runners;
  },
};
