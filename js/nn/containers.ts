import { TensorError } from '../error.js';
import { isOptions } from '../signature.js';
import type { Tensor } from '../tensor.js';
import { Module } from './module.js';

/** A module that takes one tensor to another. */
export type Step = Module & { forward(input: Tensor): Tensor };

/** Modules in order, which are saved under their numbers. */
export class ModuleList<M extends Module = Module> extends Module {
  readonly [index: number]: M;

  constructor(modules: Iterable<M> = []) {
    super();
    if (!(Symbol.iterator in Object(modules)))
      throw new TensorError('argument', 'ModuleList', 'it takes an array of modules');
    for (const module of modules) this.append(module);
  }

  get length(): number {
    return [...this].length;
  }

  /** The module at an index, which may count from the end. */
  at(index: number): M | undefined {
    return [...this].at(index);
  }

  /** Adds a module at the end, under its number or else a name. */
  append(module: M, name = String(this.length)): this {
    if (!(module instanceof Module))
      throw new TensorError('argument', this.constructor.name, `item ${name} is not a module`);
    Object.defineProperty(this, name, {
      value: module,
      enumerable: true,
      writable: true,
      configurable: true,
    });
    return this;
  }

  [Symbol.iterator](): Iterator<M> {
    return Object.values(this)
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
    return result === input ? input.get('...') : result;
  }
}

/** Leaves its input as it is. */
export class Identity extends Module {
  forward(input: Tensor): Tensor {
    return input.get('...');
  }
}
