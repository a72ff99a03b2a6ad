// A thread of the CPU lane. It only runs parts of kernels, which call no JavaScript, so it needs no bindings.

import type { InitOutput } from './generated/wasm.js';
import type { Loaded } from './load.ts';

const STACK_BYTES = 1 << 20;

const port = (globalThis.process?.getBuiltinModule?.('node:worker_threads').parentPort ??
  globalThis) as unknown as MessagePort;

port.onmessage = ({ data: { module, memory } }: MessageEvent<Loaded>) => {
  const wanted = WebAssembly.Module.imports(module);
  const values = Object.fromEntries(
    wanted.map(({ name, kind }) => [name, kind === 'memory' ? memory : () => {}]),
  );
  const imports = Object.fromEntries(wanted.map(({ module: from }) => [from, values]));
  const wasm = new WebAssembly.Instance(module, imports).exports as unknown as InitOutput;
  wasm.__wbindgen_start(STACK_BYTES);
  port.postMessage(true);
  try {
    wasm.serve();
  } finally {
    wasm.abandonRound();
  }
};
