// Finds, compiles and instantiates the wasm.

import { markLoaded } from './call.ts';
import { TensorError } from './error.ts';
import { hurryFirefox } from './firefox.ts';
import { manualSeed } from './generated/functions.ts';
import { browserDevice } from './generated/internal.ts';
import instantiate from './generated/wasm.js';
import { randomSeed } from './generator.ts';
import { fileSystem, isPath, nodePath } from './io/paths.ts';

/** What a worker needs to join in. */
export interface Loaded {
  module: WebAssembly.Module;
  memory: WebAssembly.Memory;
}

/** In pages of 64 KiB. */
const [FIRST_MEMORY, MOST_MEMORY] = [64, 65_536];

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

/** In Node, the path of one of the package's files. */
export function ownFile(file: string): string {
  return onDisk(nodePath(import.meta.url).replace(/[^/\\]*$/, file), file);
}

/** Bundlers only find the files through these literal forms. */
function ownUrl(): string {
  const relaxed = WebAssembly.validate(RELAXED_SIMD_PROBE);
  // A minifier would move a conditional into the call.
  const both = [new URL('./tenrec.wasm', import.meta.url), new URL('./tenrec-relaxed.wasm', import.meta.url)];
  const { href } = both[Number(relaxed)] as URL;
  if (isPath(href)) return onDisk(nodePath(href), relaxed ? 'tenrec-relaxed.wasm' : 'tenrec.wasm');
  // Before version 8, Vite's dev server moves this script to its cache, and leaves the wasm behind.
  return href.replace(/\/node_modules\/\.vite\/deps\/(?=tenrec[\w-]*\.wasm)/, '/node_modules/tenrec/pkg/');
}

async function compile(url: string | URL): Promise<WebAssembly.Module> {
  const files = fileSystem();
  if (files && isPath(url)) return WebAssembly.compile(await files.readFile(nodePath(url)));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  const type = response.headers.get('content-type');
  if (type?.includes('html')) throw new Error('the server answered with an HTML page');
  // Only with exactly this type can it be compiled as it arrives.
  return type === 'application/wasm'
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

/**
 * Any page may make shared memory, though only an isolated one may hand it to a worker. Its greatest size is
 * reserved at once, as addresses, and a phone may not have that many.
 */
function reserve(maximum = MOST_MEMORY): WebAssembly.Memory {
  try {
    return new WebAssembly.Memory({ initial: FIRST_MEMORY, maximum, shared: true });
  } catch (error) {
    if (error instanceof RangeError && maximum > FIRST_MEMORY) return reserve(maximum / 2);
    throw error;
  }
}

export async function load(url: string | URL = ownUrl()): Promise<Loaded> {
  try {
    const loaded = { module: await compile(url), memory: reserve() };
    await instantiate({ module_or_path: loaded.module, memory: loaded.memory });
    markLoaded();
    hurryFirefox(() => browserDevice().queue);
    manualSeed(randomSeed());
    return loaded;
  } catch (cause) {
    throw new TensorError('init', 'init', `could not load ${url}: ${(cause as Error).message}`, { cause });
  }
}
