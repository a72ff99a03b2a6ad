import { spawn } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { python, root, run } from '../../scripts/tools.js';
import { type Host, type Runner, SUBJECT } from '../host.js';
import { makeInputs } from '../inputs.js';

const folder = join(root, 'benches/native');
const target = join(folder, 'target');

function environment(threads: number): NodeJS.ProcessEnv {
  const count = String(threads);
  return {
    ...process.env,
    RAYON_NUM_THREADS: count,
    CANDLE_NUM_THREADS: count,
    OMP_NUM_THREADS: count,
    MKL_NUM_THREADS: count,
    // By default OpenMP's idle threads spin for 200 ms, which would be the next library's sample.
    KMP_BLOCKTIME: '5',
    // These would hold OpenBLAS to the kernels of an older processor.
    OPENBLAS_CORETYPE: undefined,
    OPENBLAS_L2_SIZE: undefined,
  };
}

/**
 * Drives a child process with one line of JSON for each method of `Runner`, and gets one line back.
 * Tensors go through files of raw float32 in `scratch`.
 */
function startRunner(library: string, threads: number, scratch: string): Runner & { stop(): void } {
  const [command, argument] =
    library === 'pytorch'
      ? [python(), join(folder, 'pytorch.py')]
      : [join(target, 'release/tenrec-bench'), library];
  const child = spawn(command, [argument], { env: environment(threads), stdio: ['pipe', 'pipe', 'inherit'] });
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  // A child that has died is reported by its missing reply.
  child.stdin.on('error', () => {});

  async function ask<Reply>(request: object): Promise<Reply> {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { done, value } = await replies.next();
    if (done) throw new Error(`${library} stopped before it answered ${JSON.stringify(request)}`);
    return JSON.parse(value);
  }

  return {
    prepare(row) {
      const inputs = makeInputs(row).map(({ shape, values }, i) => {
        const path = join(scratch, `input-${i}`);
        writeFileSync(path, values);
        return { shape, path };
      });
      return ask({ method: 'prepare', operation: row.operation, steps: row.steps, inputs });
    },
    time: (calls) => ask({ method: 'time', calls }),
    async read() {
      const path = join(scratch, 'result');
      await ask({ method: 'read', path });
      // Copied, as a small `Buffer` is a view into a shared pool.
      return new Float32Array(new Uint8Array(readFileSync(path)).buffer);
    },
    stop: () => child.stdin.end(),
  };
}

/** The Rust libraries and PyTorch on the CPU, each in a child process. */
export const native: Host = {
  libraries: [SUBJECT, 'pytorch', 'candle', 'burn'],
  ratioToEachPeer: true,
  async start(libraries, threads, defer) {
    if (libraries.some((library) => library !== 'pytorch')) {
      run('cargo', ['build', '--release', '--target-dir', target], { cwd: folder });
    }
    const scratch = mkdtempSync(join(tmpdir(), 'tenrec-bench-'));
    defer(() => rmSync(scratch, { recursive: true }));
    const runners = new Map<string, Runner>();
    for (const library of libraries) {
      const runner = startRunner(library, threads, scratch);
      defer(runner.stop);
      runners.set(library, runner);
    }
    return runners;
  },
};
