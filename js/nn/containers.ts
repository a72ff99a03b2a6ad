import { TensorError } from '../error.ts';
import { checkTensor, isOptions, itemsOf } from '../signature.ts';
import type { Tensor } from '../tensor.ts';
import { Module } from './module.ts';

/** A module that takes one tensor to another. */
export type Step = Module & { forward(input: Tensor): Tensor };

/** A fresh handle on the same tensor. */
function unchanged(op: string, input: Tensor): Tensor {
  checkTensor(op, input);
  return input.get('...');
}

/** Modules in order, which are saved under their numbers. */
export class ModuleList<M extends Module = Module> extends Module {
  readonly [index: number]: M;
  /** In the order that they were added. An object lists its numbered fields before its named ones. */
  readonly #names = new Set<string>();

  constructor(modules: Iterable<M> = []) {
    super();
    const items = itemsOf('ModuleList', modules);
    if (!items) throw new TensorError('argument', 'ModuleList', 'it takes an array of modules');
    for (const module of items) this.append(module as M);
  }

  get length(): number {
    return [...this].length;
  }

  /** The module at an index, which may count from the end. */
  at(index: number): M | undefined {
    if (!Number.isInteger(index)) throw new TensorError('argument', 'at', 'the index must be an integer');
    return [...this].at(index);
  }

  /** Adds a module at the end, under its number or else a name. */
  append(module: M, name = String(this.#names.size)): this {
    if (typeof name !== 'string') throw new TensorError('argument', 'append', 'the name must be a string');
    if (!(module instanceof Module))
      throw new TensorError('argument', this.constructor.name, `item ${name} is not a module`);
    Object.defineProperty(this, name, {
      value: module,
      enumerable: true,
      writable: true,
      configurable: true,
    });
    this.#names.add(name);
    return this;
  }

  [Symbol.iterator](): Iterator<M> {
    return [...new Set([...this.#names, ...Object.keys(this)])]
      .map((name): unknown => Reflect.get(this, name))
      .filter((value) => value instanceof Module)
      [Symbol.iterator]() as Iterator<M>;
  }
}

/** Modules that each take the result of the one before. An object gives them names in place of numbers. */
export class Sequential extends ModuleList<Step> {
  constructor(...steps: Step[] | [readonly Step[] | Record<string, Step>]) {
    super();
    const [first] = steps;
    const given = steps.length === 1 && (Array.isArray(first) || isOptions(first)) ? first : steps;
    for (const [name, step] of Object.entries(given)) this.append(step, name);
  }

  forward(input: Tensor): Tensor {
    let result = input;
    for (const step of this) result = step.forward(result);
    return result === input ? unchanged('Sequential', input) : result;
  }
}

/** Leaves its input as it is. */
export class Identity extends Module {
  forward(input: Tensor): Tensor {
    return unchanged('Identity', input);
  }
}
