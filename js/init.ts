import { markLoaded } from './call.js';
import { whyNoWebGpu, withWebGpu } from './dawn.js';
import { environment, mendDenoOffsets } from './deno.js';
import { renamed, TensorError } from './error.js';
import { deviceInfo as describe, manualSeed } from './generated/functions.js';
import * as internal from './generated/internal.js';
import instantiate from './generated/wasm.js';
import { randomSeed } from './generator.js';
import { fileSystem, isPath, nodePath } from './io/paths.js';
import { checkOptions } from './signature.js';
import type { Device, DeviceInfo } from './types.js';

export interface InitOptions {
  /** `auto`, the default, takes a real GPU if there is one. `gpu` also accepts a software one, and rejects if there is none. */
  device?: 'auto' | 'gpu' | 'cpu';
  /** The most threads that the CPU lane may use. It uses one. */
  threads?: number;
  /** Where to fetch `tenrec.wasm` or `tenrec-relaxed.wasm` from, in place of the package's own folder. */
  wasmUrl?: string | URL;
  /** `default` keeps the GPU to WebGPU's default limits. */
  limits?: 'adapter' | 'default';
}

/** A module whose one function is `i8x16.relaxed_swizzle` of two splats. */
const RELAXED_SIMD_PROBE = Uint8Array.of(
  ...[0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0],
  ...[10, 15, 1, 13, 0, 65, 1, 253, 15, 65, 2, 253, 15, 253, 128, 2, 11],
);

/** A server's bundle may leave the file behind, or give its address on the site. The installed package still has it. */
function onDisk(path: string, file: string): string {
  if (process.getBuiltinModule('node:fs').existsSync(path)) return path;
  try {
    return process
      .getBuiltinModule('node:module')
      .createRequire(import.meta.url)
      .resolve(`tenrec/${file}`);
  } catch {
    return path;
  }
}

/** Bundlers only find the files through these literal forms. */
function ownUrl(): string {
  const relaxed = WebAssembly.validate(RELAXED_SIMD_PROBE);
  const { href } = relaxed
    ? new URL('./tenrec-relaxed.wasm', import.meta.url)
    : new URL('./tenrec.wasm', import.meta.url);
  if (isPath(href)) return onDisk(nodePath(href), relaxed ? 'tenrec-relaxed.wasm' : 'tenrec.wasm');
  // Before version 8, Vite's dev server moves this script to its cache, and leaves the wasm behind.
  return href.replace(/\/node_modules\/\.vite\/deps\/(?=tenrec[\w-]*\.wasm)/, '/node_modules/tenrec/pkg/');
}

async function download(url: string | URL): Promise<BufferSource | Response> {
  const files = fileSystem();
  if (files && isPath(url)) return files.readFile(nodePath(url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const type = response.headers.get('content-type');
  if (type?.includes('html')) throw new Error('the server answered with an HTML page');
  // Only with exactly this type can it be compiled as it arrives.
  return type === 'application/wasm' ? response : response.arrayBuffer();
}

let loading: Promise<void> | undefined;
/** How to get a GPU, if the last `init` looked for one in a Node that has no WebGPU. */
let advice: string | undefined;

async function load(url: string | URL): Promise<void> {
  try {
    await instantiate({ module_or_path: await download(url) });
  } catch (cause) {
    loading = undefined;
    throw new TensorError('init', 'init', `could not load ${url}: ${(cause as Error).message}`, { cause });
  }
  mendDenoOffsets();
  markLoaded();
  manualSeed(randomSeed());
}

/** Loads the library and chooses the default device. Calling it again chooses again, and keeps all tensors. */
export async function init(options?: InitOptions): Promise<void> {
  const { device, threads, wasmUrl, limits } = checkOptions('init', options, [
    'device',
    'threads',
    'wasmUrl',
    'limits',
  ]);
  if (!(Number.isInteger(threads ?? 1) && (threads ?? 1) >= 1))
    throw new TensorError('argument', 'init', 'threads must be a positive integer');
  if (!['adapter', 'default'].includes(limits ?? 'adapter'))
    throw new TensorError('argument', 'init', 'limits must be "adapter" or "default"');
  loading ??= load(wasmUrl ?? ownUrl());
  await loading;
  const automatic = environment('TENREC_DEVICE') || 'auto';
  const wanted = (device ?? 'auto') === 'auto' ? automatic : (device as string);
  const open = () =>
    internal.init(wanted, limits === 'default').catch((error) => Promise.reject(renamed(error, 'init')));
  const lack = wanted === 'auto' ? whyNoWebGpu() : undefined;
  if (wanted === 'gpu' || (wanted === 'auto' && !lack)) await withWebGpu('init', open);
  else await open();
  advice = lack;
}

/** What a device, by default the default one, is made of, and why it was chosen. */
export const deviceInfo = ((...args: [Device?]): DeviceInfo => {
  const info = describe(...args);
  return advice && info.reason?.startsWith('no GPU') ? { ...info, reason: advice } : info;
}) as typeof describe;
