// Starts the workers that share the CPU lane's work. Where there can be none, the lane has one thread.

import { setThreads } from './generated/wasm.js';
import { type Loaded, ownFile } from './load.ts';

/** More seldom help, and each takes time to start. */
const DEFAULT_MOST = 8;
const MOST = 64;
/** How long `init` waits for a worker. One that starts later still joins in. */
const PATIENCE_MS = 3000;

/** A worker, and whether it has started. */
type Starting = [{ postMessage(loaded: Loaded): void; terminate(): unknown }, Promise<boolean>];

function inNode(): Starting {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  // The program's own flags, such as `--eval` or a loader, are not meant for it.
  const worker = new Worker(ownFile('worker.js'), { execArgv: [], env: {} });
  const answer = new Promise<boolean>((resolve) => {
    worker.once('message', resolve).on('error', () => resolve(false));
  }).finally(() => worker.unref());
  return [worker, answer];
}

function inBrowser(): Starting {
  // Bundlers only find the file through this literal form.
  const worker = new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
  const answer = new Promise<boolean>((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve(false);
  });
  return [worker, answer];
}

/** How this host starts a worker that shares memory, if it can, and how many threads it can run at once. */
function host(): [(() => Starting) | undefined, number] {
  const os = globalThis.process?.getBuiltinModule?.('node:os');
  if (globalThis.crossOriginIsolated && globalThis.Worker) return [inBrowser, navigator.hardwareConcurrency];
  return os ? [inNode, os.availableParallelism()] : [undefined, 1];
}

const workers = new Set<Promise<void>>();
let [wanted, started] = [1, 0];

async function add(start: () => Starting, loading: Promise<Loaded>): Promise<boolean> {
  let starting: Starting | undefined;
  try {
    // Its script loads while the wasm does.
    starting = start();
    const [worker, answer] = starting;
    worker.postMessage(await loading);
    if (await answer) return true;
  } catch {
    // A script on another origin, a policy that forbids workers, or a failed load, which `init` reports.
  }
  starting?.[0].terminate();
  return false;
}

/** Gives the CPU lane up to `count` threads, or by default one for each core. */
export async function useThreads(count: number | undefined, loading: Promise<Loaded>): Promise<void> {
  const [start, cores] = host();
  wanted = Math.min(count ?? Math.min(cores, DEFAULT_MOST), MOST);
  const update = () => setThreads(Math.min(wanted, started + 1));
  while (start && workers.size + 1 < wanted) {
    const worker: Promise<void> = add(start, loading).then((joined) => {
      if (!joined) return void workers.delete(worker);
      started++;
      update();
    });
    workers.add(worker);
  }
  await loading;
  if (started + 1 < wanted) {
    let timer: ReturnType<typeof setTimeout> | undefined;
    await Promise.race([
      Promise.all(workers),
      new Promise((late) => (timer = setTimeout(late, PATIENCE_MS))),
    ]);
    clearTimeout(timer);
  }
  update();
}
