import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { python, root, run } from '../../scripts/tools.ts';
import type { Defer } from '../host.ts';

const folder = join(root, 'benches/native');
const target = join(folder, 'target');

/** Sends a child one line of JSON, and gets one line back. */
export type Ask = <Reply>(request: object) => Promise<Reply>;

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
    PYTHONDONTWRITEBYTECODE: '1',
    // These would hold OpenBLAS to the kernels of an older processor.
    OPENBLAS_CORETYPE: undefined,
    OPENBLAS_L2_SIZE: undefined,
  };
}

/** Builds one of the Rust programs, and gives its command line. */
export function rustProgram(name: string): string[] {
  // `--workspace` gives tenrec's dependencies the same features in every program, so that it is compiled
  // once for all. Only what this program depends on is built.
  run('cargo', ['build', '--release', '--workspace', '--bin', name, '--target-dir', target], { cwd: folder });
  return [join(target, 'release', name)];
}

export function pythonProgram(file: string, withOnnx = false): string[] {
  return [python(withOnnx), join(folder, file)];
}

/** A folder for the files of raw float32 through which tensors reach a child. */
export function scratchFolder(defer: Defer): string {
  const scratch = mkdtempSync(join(tmpdir(), 'tenrec-bench-'));
  defer(() => rmSync(scratch, { recursive: true }));
  return scratch;
}

export function startChild(
  library: string,
  [command, ...args]: string[],
  threads: number,
  defer: Defer,
): Ask {
  const child = spawn(command, args, { env: environment(threads), stdio: ['pipe', 'pipe', 'inherit'] });
  defer(() => child.stdin.end());
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  // A child that has died is reported by its missing reply.
  child.stdin.on('error', () => {});
  return async (request) => {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { done, value } = await replies.next();
    if (done) throw new Error(`${library} stopped before it answered ${JSON.stringify(request)}`);
    return JSON.parse(value);
  };
}
