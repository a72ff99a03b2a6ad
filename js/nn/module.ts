import { named, renamed, TensorError } from '../error.ts';
import * as internal from '../generated/internal.ts';
import { disown } from '../handles.ts';
import { dispose } from '../lifetime.ts';
import { checkFunction, flagOf, isOptions } from '../signature.ts';
import { Tensor } from '../tensor.ts';
import type { Device, DType } from '../types.ts';
import { kindOf, own } from './parameter.ts';

/** The names that a module and the tensors loaded into it do not share. */
export interface Unmatched {
  missingKeys: string[];
  unexpectedKeys: string[];
}

/** Where a module keeps a tensor or another module. */
interface Slot<T> {
  name: string;
  value: T;
  holder: Record<string, unknown>;
  key: string;
}

/** Each module's buffers, and whether they are saved. */
const buffers = new WeakMap<object, Map<string, { tensor: Tensor | null; persistent: boolean }>>();

/** A module's own fields. An array counts as a numbered list if it starts with a module or a parameter. */
function* fields(holder: object, prefix: string): Generator<Slot<unknown>> {
  for (const [key, value] of Object.entries(holder)) {
    const name = prefix + key;
    if (Array.isArray(value) && (value[0] instanceof Module || kindOf(value[0])))
      yield* fields(value, `${name}.`);
    else yield { name, value, holder: holder as Record<string, unknown>, key };
  }
}

/** Every module under every name, parents first. A module that holds one of its ancestors does not count it. */
function* tree(module: Module, name = '', ancestors: Module[] = [module]): Generator<[string, Module]> {
  yield [name, module];
  for (const slot of fields(module, name && `${name}.`)) {
    if (slot.value instanceof Module && !ancestors.includes(slot.value))
      yield* tree(slot.value, slot.name, [...ancestors, slot.value]);
  }
}

function slots(root: Module, kind?: 'parameter' | 'buffer'): Slot<Tensor>[] {
  return [...tree(root)].flatMap(([name, module]) =>
    [...fields(module, name && `${name}.`)].filter(
      (slot): slot is Slot<Tensor> =>
        kindOf(slot.value) !== undefined && (!kind || kindOf(slot.value) === kind),
    ),
  );
}

function saved(root: Module): Slot<Tensor>[] {
  return slots(root).filter(({ holder, key }) => buffers.get(holder)?.get(key)?.persistent !== false);
}

function distinct<T>(pairs: Iterable<[string, T]>): [string, T][] {
  const seen = new Set<T>();
  return [...pairs].filter(([, value]) => !seen.has(value) && seen.add(value));
}

const pairsOf = (found: Slot<Tensor>[]) => distinct(found.map(({ name, value }) => [name, value]));

/** Swaps each tensor for its replacement, wherever it is held. */
function replace(root: Module, replacements: Map<Tensor, Tensor>): void {
  for (const { value, holder, key } of slots(root)) {
    const replacement = replacements.get(value);
    if (!replacement) continue;
    internal.retire(value, replacement);
    holder[key] = own(replacement, kindOf(value) ?? 'buffer');
  }
}

/**
 * The base class of models. A field that holds a `Parameter`, a module or an array of them is part of it, under
 * the field's name. Its tensors outlive every `scope` and `dispose`, and are freed with it.
 */
export class Module {
  /** Whether it is training, which dropout and batch norm depend on. */
  training = true;

  /** Adds a field for a tensor that is saved, unless it is not `persistent`, and moved, but not learnt. */
  registerBuffer(
    name: string,
    tensor: Tensor | null,
    persistent: boolean | { persistent?: boolean } = true,
  ): void {
    const op = 'registerBuffer';
    if (typeof name !== 'string' || name === '' || name.includes('.') || name in Module.prototype)
      throw new TensorError(
        'argument',
        op,
        'the name must be a string that has no dot and is not that of a method',
      );
    const entry = { tensor: null as Tensor | null, persistent: flagOf(op, 'persistent', persistent) ?? true };
    // The module takes a handle of its own, so the one that it is given can be disposed of.
    const set = (value: unknown) => {
      if (value !== null && !(value instanceof Tensor))
        throw new TensorError('argument', op, `the buffer ${name} must be a tensor or null`);
      entry.tensor = value === null || kindOf(value) === 'buffer' ? value : own(value.detach(), 'buffer');
    };
    set(tensor);
    Object.defineProperty(this, name, { get: () => entry.tensor, set, enumerable: true, configurable: true });
    buffers.set(this, (buffers.get(this) ?? new Map()).set(name, entry));
  }

  /** It and every module within it, once each, with their dotted names. */
  namedModules(): [string, Module][] {
    return distinct(tree(this));
  }

  modules(): Module[] {
    return this.namedModules().map(([, module]) => module);
  }

  /** The modules that it holds itself. */
  namedChildren(): [string, Module][] {
    return distinct(
      [...fields(this, '')].flatMap(({ name, value }) => (value instanceof Module ? [[name, value]] : [])),
    );
  }

  children(): Module[] {
    return this.namedChildren().map(([, module]) => module);
  }

  /** Each parameter with its dotted name. One that is shared comes once. */
  namedParameters(): [string, Tensor][] {
    return pairsOf(slots(this, 'parameter'));
  }

  parameters(): Tensor[] {
    return this.namedParameters().map(([, tensor]) => tensor);
  }

  namedBuffers(): [string, Tensor][] {
    return pairsOf(slots(this, 'buffer'));
  }

  buffers(): Tensor[] {
    return this.namedBuffers().map(([, tensor]) => tensor);
  }

  /** Calls `visit` on every module within it, and then on itself. */
  apply(visit: (module: Module) => void): this {
    checkFunction('apply', visit);
    const seen = new Set<Module>();
    const walk = (module: Module) => {
      if (seen.has(module)) return;
      seen.add(module);
      module.children().forEach(walk);
      visit(module);
    };
    walk(this);
    return this;
  }

  /** Puts it and every module within it in training mode, or takes them out. */
  train(mode = true): this {
    if (typeof mode !== 'boolean')
      throw new TensorError('argument', 'train', 'the mode must be true or false');
    for (const module of this.modules()) module.training = mode;
    return this;
  }

  eval(): this {
    return this.train(false);
  }

  /** Starts or stops tracking gradients for every parameter. */
  requiresGrad_(requiresGrad = true): this {
    for (const parameter of this.parameters()) parameter.requiresGrad_(requiresGrad);
    return this;
  }

  /** Clears the gradients. */
  zeroGrad(): void {
    for (const parameter of this.parameters()) parameter.grad = null;
  }

  /** The parameters and saved buffers by name. They are untracked, and share the module's storage. */
  stateDict(): Record<string, Tensor> {
    return Object.fromEntries(saved(this).map(({ name, value }) => [name, value.detach()]));
  }

  /**
   * Copies in a tensor for each parameter and saved buffer, converted to its dtype. If any is misshapen, or while
   * `strict` missing or unexpected, the error lists them all and nothing has changed.
   */
  loadStateDict(
    state: Readonly<Record<string, Tensor>>,
    strict: boolean | { strict?: boolean } = true,
  ): Unmatched {
    const op = 'loadStateDict';
    if (!isOptions(state)) throw new TensorError('argument', op, 'it takes a plain object of tensors');
    const stray = Object.keys(state).find((name) => !(state[name] instanceof Tensor));
    if (stray !== undefined) throw new TensorError('argument', op, `${stray} is not a tensor`);
    const mustMatch = flagOf(op, 'strict', strict) ?? true;
    const targets = saved(this);
    const [names, tensors] = [targets.map(({ name }) => name), targets.map(({ value }) => value)];
    const [missingKeys, unexpectedKeys] = named(op, () =>
      internal.loadState(names, tensors, Object.keys(state), Object.values(state), mustMatch),
    );
    return { missingKeys, unexpectedKeys };
  }

  /** Replaces each float tensor with one of `dtype`. An optimiser must be made after this. */
  to(dtype: DType): this {
    const convert = ([, tensor]: [string, Tensor]) =>
      [tensor, internal.convertMember(tensor, dtype)] as const;
    replace(this, new Map(named('to', () => pairsOf(slots(this)).map(convert))));
    return this;
  }

  /** Replaces each tensor with one on `device`. An optimiser must be made after this. */
  async toDevice(device: Device): Promise<this> {
    const moved = new Map<Tensor, Tensor>();
    try {
      for (const [, tensor] of pairsOf(slots(this))) {
        const arrived = await tensor.toDevice(device);
        moved.set(tensor, arrived.requiresGrad_(tensor.requiresGrad));
      }
    } catch (error) {
      dispose(moved);
      throw renamed(error, 'toDevice');
    }
    replace(this, moved);
    return this;
  }

  /** Frees its parameters and buffers at once, and those of every module within it. */
  dispose(): void {
    dispose(slots(this).map(({ value }) => disown(value)));
  }

  declare [Symbol.dispose]: () => void;
}

Object.assign(Module.prototype, {
  [Symbol.dispose ?? Symbol.for('Symbol.dispose')]: Module.prototype.dispose,
  // Node would otherwise show a tensor's field as a getter.
  [Symbol.for('nodejs.util.inspect.custom')](
    this: Module,
    depth: number,
    options: object,
    inspect: (value: unknown, options: object) => string,
  ) {
    return `${this.constructor.name} ${inspect({ ...this }, { ...options, depth })}`;
  },
});
