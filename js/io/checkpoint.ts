import { renamed, TensorError } from '../error.ts';
import { setRngState } from '../generated/functions.ts';
import * as internal from '../generated/internal.ts';
import { dispose, noGrad, scope } from '../lifetime.ts';
import { checkOptions, isOptions } from '../signature.ts';
import type { Tensor } from '../tensor.ts';
import type { Source } from './feed.ts';
import { type ReadOptions, reading } from './load.ts';
import { type SaveOptions, targetAndMetadata, tensorColumns } from './save.ts';
import { save, type Target } from './sink.ts';

/** A module, an optimiser, a scheduler, a generator, or anything else whose state is named tensors. */
export interface Stateful {
  stateDict(): Record<string, Tensor>;
  /** It must change nothing if it throws. */
  loadStateDict(state: Record<string, Tensor>): unknown;
}

export type Parts = Readonly<Record<string, Stateful>>;

function listed(op: string, parts: Parts): [string, Stateful][] {
  if (!isOptions(parts))
    throw new TensorError('argument', op, 'it takes an object of parts, such as { model, optimizer }');
  const pairs = Object.entries(parts);
  for (const [name, part] of pairs) {
    if (typeof part?.stateDict !== 'function' || typeof part.loadStateDict !== 'function')
      throw new TensorError(
        'argument',
        op,
        `"${name}" has no stateDict and loadStateDict; text goes in metadata`,
      );
  }
  return pairs;
}

/** Hands `start` the names of the parts, and the names and tensors of each one's state. */
function withStates<T>(
  op: string,
  parts: Parts,
  start: (parts: string[], names: string[][], tensors: Tensor[][]) => T,
): T {
  // A promise cannot leave a scope on its own.
  const [result] = scope(() => {
    const states = listed(op, parts).map(([, part]) => tensorColumns(op, part.stateDict()));
    return [
      start(
        Object.keys(parts),
        states.map(([names]) => names),
        states.map(([, tensors]) => tensors),
      ),
    ] as const;
  });
  return result;
}

/**
 * Saves the parts of a training run, such as `{ model, optimizer, scheduler }`, and the default generator, as they
 * are at this call. With no target, it gives the bytes.
 */
export function saveCheckpoint(parts: Parts, options?: SaveOptions): Promise<Uint8Array<ArrayBuffer>>;
export function saveCheckpoint(parts: Parts, target: Target, options?: SaveOptions): Promise<void>;
export async function saveCheckpoint(parts: Parts, ...rest: unknown[]): Promise<unknown> {
  const op = 'saveCheckpoint';
  const [target, metadata] = targetAndMetadata(op, rest);
  return save(op, target, (write) =>
    withStates(op, parts, (...states) => internal.saveCheckpoint(write, ...states, ...metadata)),
  );
}

/** Gives each part its state, and puts back the earlier ones if one refuses. */
function restore(op: string, parts: Parts, states: [string, Tensor][][]): void {
  const done: [Stateful, Record<string, Tensor>][] = [];
  listed(op, parts).forEach(([name, part], index) => {
    try {
      // A module's state shares its storage, so only a copy keeps the old values.
      const before = Object.entries(part.stateDict()).map(([key, tensor]) => [
        key,
        noGrad(() => tensor.clone()),
      ]);
      part.loadStateDict(Object.fromEntries(states[index] ?? []));
      done.push([part, Object.fromEntries(before)]);
    } catch (error) {
      for (const [earlier, state] of done.reverse()) earlier.loadStateDict(state);
      throw renamed(error, op, `${name}: `);
    }
  });
  dispose(done.map(([, state]) => state));
}

/**
 * Restores the parts of a training run and the default generator, or on any failure changes nothing. It gives the
 * metadata that was saved with them.
 */
export async function loadCheckpoint(
  parts: Parts,
  source: Source,
  options?: ReadOptions,
): Promise<Record<string, string>> {
  const op = 'loadCheckpoint';
  return reading(op, source, checkOptions(op, options, ['onProgress', 'signal']), async (feed, report) => {
    const [states, generator, metadata] = await withStates(op, parts, (...present) =>
      internal.loadCheckpoint(() => feed, report, ...present),
    );
    restore(op, parts, states);
    setRngState(generator);
    return Object.fromEntries(metadata);
  });
}
