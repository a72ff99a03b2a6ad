import { renamed, TensorError } from '../error.ts';
import * as internal from '../generated/internal.ts';
import { checkFunction, checkOptions } from '../signature.ts';
import type { Tensor } from '../tensor.ts';
import type { Device, DType } from '../types.ts';
import { type Feed, Files, type Source } from './feed.ts';

/** How far a load has come, in bytes. In the last report the two are equal. */
export interface Progress {
  loaded: number;
  /** `null` while it is unknown. */
  total: number | null;
}

export interface ReadOptions {
  onProgress?: (progress: Progress) => void;
  /** Stops the load, which then rejects with the code `aborted`. */
  signal?: AbortSignal;
}

export interface LoadOptions extends ReadOptions {
  device?: Device;
  /** The float dtype that floats are converted to. Other tensors keep theirs. */
  dtype?: DType;
}

type Report = (loaded: number, total: number | null) => void;

const OPTIONS = ['device', 'dtype', 'onProgress', 'signal'] as const;

/** Opens a source for `read`, and closes it afterwards. */
export async function reading<T>(
  op: string,
  source: Source,
  { onProgress, signal }: ReadOptions,
  read: (feed: Feed, report: Report, files: Files) => Promise<T>,
): Promise<T> {
  if (onProgress != null) checkFunction(op, onProgress);
  if (signal != null && !(signal instanceof AbortSignal))
    throw new TensorError('argument', op, 'signal must be an AbortSignal');
  const files = new Files(op, signal);
  const report: Report = (loaded, total) => {
    onProgress?.({ loaded, total });
    files.checkSignal();
  };
  try {
    return await read(await files.open(source), report, files);
  } catch (error) {
    throw error instanceof TensorError && error.op !== op ? renamed(error, op) : error;
  } finally {
    await files.close();
  }
}

/** The tensors of a safetensors file, or of all the shards that an index lists. It streams them one by one. */
export async function loadSafetensors(
  source: Source,
  options?: LoadOptions,
): Promise<Record<string, Tensor>> {
  const { device, dtype, ...rest } = checkOptions('loadSafetensors', options, OPTIONS);
  return reading('loadSafetensors', source, rest, async (feed, report) =>
    Object.fromEntries(await internal.loadSafetensors(() => feed, report, device, dtype)),
  );
}

/** The metadata of a safetensors file. Only the header is read. */
export async function loadMetadata(
  source: Source,
  options?: Pick<ReadOptions, 'signal'>,
): Promise<Record<string, string>> {
  return reading('loadMetadata', source, checkOptions('loadMetadata', options, ['signal']), async (feed) =>
    Object.fromEntries(await internal.loadMetadata(() => feed)),
  );
}

/** The array of a NumPy `.npy` file. */
export async function loadNpy(source: Source, options?: LoadOptions): Promise<Tensor> {
  const { device, dtype, ...rest } = checkOptions('loadNpy', options, OPTIONS);
  return reading('loadNpy', source, rest, (feed, report) =>
    internal.loadNpy(() => feed, report, device, dtype),
  );
}

/** Gathers a stream in a `Blob`, which a browser may keep on disk. */
async function gather(feed: Feed, report: Report): Promise<Blob> {
  const parts: Blob[] = [];
  for (let loaded = 0; ;) {
    const bytes = await feed.read(loaded, 4 << 20);
    loaded += bytes.length;
    const total = feed.announced ? Math.max(feed.announced, loaded) : null;
    report(loaded, bytes.length === 0 ? loaded : total);
    if (bytes.length === 0) return new Blob(parts);
    parts.push(new Blob([bytes as Uint8Array<ArrayBuffer>]));
  }
}

/** The arrays of a NumPy `.npz` file, which may be compressed. */
export async function loadNpz(source: Source, options?: LoadOptions): Promise<Record<string, Tensor>> {
  const { device, dtype, ...rest } = checkOptions('loadNpz', options, OPTIONS);
  return reading('loadNpz', source, rest, async (feed, report, files) => {
    // An archive has its table of contents at the end, so a stream's progress is that of the download.
    const streams = feed.size === undefined;
    const archive = streams ? files.blob(await gather(feed, report), feed.name) : feed;
    const progress = streams ? () => files.checkSignal() : report;
    return Object.fromEntries(await internal.loadNpz(() => archive, progress, device, dtype));
  });
}
