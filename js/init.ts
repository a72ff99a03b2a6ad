import { whyNoWebGpu, withWebGpu } from './dawn.ts';
import { environment } from './deno.ts';
import { promised, TensorError } from './error.ts';
import { deviceInfo as describe } from './generated/functions.ts';
import * as internal from './generated/internal.ts';
import { type Loaded, load } from './load.ts';
import { checkOptions } from './signature.ts';
import { useThreads } from './threads.ts';
import type { Device, DeviceInfo } from './types.ts';

export interface InitOptions {
  /** `auto`, the default, takes a real GPU if there is one. `gpu` also accepts a software one, and rejects if there is none. */
  device?: 'auto' | 'gpu' | 'cpu';
  /** The most threads that the CPU lane may use: by default one for each core, up to 8. A page needs cross-origin isolation for more than one. */
  threads?: number;
  /** Where to fetch `tenrec.wasm` or `tenrec-relaxed.wasm` from, in place of the package's own folder. */
  wasmUrl?: string | URL;
  /** `default` keeps the GPU to WebGPU's default limits. */
  limits?: 'adapter' | 'default';
}

let loading: Promise<Loaded> | undefined;
/** How to get a GPU, if the last `init` looked for one in a Node that has no WebGPU. */
let advice: string | undefined;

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
  loading ??= load(wasmUrl ?? undefined).catch((error) => {
    loading = undefined;
    throw error;
  });
  const automatic = environment('TENREC_DEVICE') || 'auto';
  const wanted = (device ?? 'auto') === 'auto' ? automatic : (device as string);
  // The workers start while the GPU opens.
  await Promise.all([
    useThreads(threads ?? undefined, loading),
    loading.then(() => choose(wanted, limits === 'default')),
  ]);
}

async function choose(wanted: string, defaultLimits: boolean): Promise<void> {
  const open = () => promised('init', internal.init(wanted, defaultLimits));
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
