// Runs one program, as a module. The page starts a new worker for each.

import * as tenrec from 'tenrec';
import { expose } from '../common/expose.ts';
import { decode, fetchSample } from '../images/decode.ts';
import { Outlet, type Placed } from './outlet.ts';

/** All the runs of one shader, or on the CPU of one routine. */
export interface Kernel extends tenrec.KernelProfile {
  runs: number;
}

export interface Failure {
  name: string;
  message: string;
  /** In the program, from 1, if the engine tells. */
  line?: number;
}

const moduleUrl = (code: string) => URL.createObjectURL(new Blob([code], { type: 'text/javascript' }));

/** A worker has no import map, so the program's imports are pointed at a module that passes the library on. */
function linked(code: string, library: object): string {
  Object.assign(globalThis, { tenrec: library });
  const exports = Object.keys(library).map(
    (name) => `const $${name} = tenrec.${name}; export { $${name} as ${name} };`,
  );
  const url = moduleUrl(exports.join('\n'));
  return moduleUrl(code.replace(/(\b(?:from|import)\s*\(?\s*)(['"])tenrec\2/g, `$1'${url}'`));
}

function described(error: unknown, url: string): Failure {
  if (!(error instanceof Error)) return { name: 'Thrown', message: String(error) };
  const line = Number.parseInt(error.stack?.split(`${url}:`)[1] ?? '', 10) || undefined;
  return { name: error.name, message: error.message.replace(/blob:[^\s'"]+/g, 'tenrec'), line };
}

function grouped(profile: tenrec.KernelProfile[]): Kernel[] {
  const groups = new Map<string, Kernel>();
  for (const { name, bytes, ms, wgsl } of profile) {
    const group = groups.get(wgsl ?? name) ?? { name, wgsl, runs: 0, bytes: 0, ms: 0 };
    const total = ms === null || group.ms === null ? null : group.ms + ms;
    groups.set(wgsl ?? name, { ...group, runs: group.runs + 1, bytes: group.bytes + bytes, ms: total });
  }
  return [...groups.values()];
}

/** Rejects with the first error that the program leaves uncaught, in a timer or a promise. */
function stray(): Promise<never> {
  return new Promise((_, reject) => {
    const take = (event: Event, error: unknown) => {
      event.preventDefault();
      reject(error);
    };
    addEventListener('error', (event) => take(event, event.error));
    addEventListener('unhandledrejection', (event) => take(event, event.reason));
  });
}

async function run(
  { device, code }: { device: tenrec.Device; code: string },
  send: (placed: Placed) => void,
) {
  await tenrec.init({ device });
  const outlet = new Outlet(send);
  const { log, plot, show } = outlet;
  Object.assign(console, { log, info: log, warn: log, error: log, debug: log });
  Object.assign(globalThis, { plot, show, photo: async (width = 600) => decode(await fetchSample(), width) });
  Object.assign(Error, { stackTraceLimit: 50 });

  // A plain `init()` keeps to the page's switch. The profile follows a program that chooses for itself.
  async function init(options?: tenrec.InitOptions): Promise<void> {
    const before = tenrec.deviceInfo().device;
    await tenrec.init({ device, ...options });
    if (tenrec.deviceInfo().device !== before) tenrec.profiler.start();
  }
  const url = linked(code, { ...tenrec, init });

  tenrec.profiler.start();
  const start = performance.now();
  const finished = import(/* @vite-ignore */ url).finally(() => outlet.flush());
  const failure = await Promise.race([finished, stray()]).then(
    () => undefined,
    (error) => described(error, url),
  );
  const ms = performance.now() - start;
  // A GPU that has failed has no profile, and the program's own error says why.
  const kernels = await tenrec.profiler
    .stop()
    .then(grouped, (error) => (failure ? [] : Promise.reject(error)));
  return { failure, kernels, ms };
}

export const api = expose({ run });
