// The bases of the layers that the binding table declares. Their settings are fields, under the parameters' names.

import { asFunction, type Operation } from '../call.ts';
import { TensorError } from '../error.ts';
import { arrange } from '../signature.ts';
import { Tensor } from '../tensor.ts';
import { Module } from './module.ts';
import { kindOf, own } from './parameter.ts';

/** A constructor's parameters: how many are positional, and all in order with their defaults, which a required one lacks. */
export type Settings = readonly [positional: number, defaults: Readonly<Record<string, unknown>>];

function settle(op: Operation, [positional, defaults]: Settings, args: unknown[]): [string, unknown][] {
  const params = Object.keys(defaults);
  const given = arrange({ params, needs: 'O'.repeat(positional) }, args);
  if (typeof given === 'string') throw new TensorError('argument', op.name, given);
  return params.map((name, index) => {
    const value = given[index] === undefined ? defaults[name] : given[index];
    if (value === undefined) throw new TensorError('argument', op.name, `${name} is missing`);
    return [name, value];
  });
}

/** A function as a module. Its first `inputs` parameters are those of `forward`. */
export class FunctionModule extends Module {
  readonly #call: (...args: unknown[]) => Tensor;
  readonly #op: Operation;
  readonly #inputs: number;

  protected constructor(op: Operation, inputs: number, settings: Settings, args: unknown[]) {
    super();
    [this.#op, this.#call, this.#inputs] = [op, asFunction(op), inputs];
    for (const [name, value] of settle(op, settings, args)) {
      if (value instanceof Tensor) this.registerBuffer(name, value);
      else Object.assign(this, { [name]: value });
    }
  }

  protected run(...inputs: Tensor[]): Tensor {
    const fields = this as Record<string, unknown>;
    const options = Object.fromEntries(
      this.#op.params.slice(this.#inputs).map((name) => [name, fields[name]]),
    );
    const result = this.#call(...inputs, options);
    if (!fields.inplace) return result;
    inputs[0]?.copy_(result);
    return result;
  }
}

/** Makes a field of a parameter. A plain tensor there would silently go untrained and unsaved, so it is refused. */
function hold(module: Module, name: string, initial: Tensor): void {
  let held: unknown = own(initial, 'parameter');
  const set = (value: unknown) => {
    if (value !== null && kindOf(value) !== 'parameter')
      throw new TensorError('argument', name, 'it can only be replaced by an nn.Parameter or null');
    held = value;
  };
  Object.defineProperty(module, name, { get: () => held, set, enumerable: true, configurable: true });
}

/** A layer whose tensors Rust makes. They become fields under PyTorch's names. */
export class MadeModule extends Module {
  protected constructor(op: Operation, settings: Settings, args: unknown[]) {
    super();
    const chosen = settle(op, settings, args).filter(([name]) => !['bias', 'device', 'dtype'].includes(name));
    Object.assign(this, Object.fromEntries(chosen), { weight: null, bias: null });
    for (const [path, tensor] of asFunction<(...args: unknown[]) => [string, Tensor][]>(op)(...args)) {
      const [first = '', name] = path.split('.');
      const fields = this as unknown as Record<string, Module>;
      if (name) fields[first] ??= new Module();
      if (tensor.requiresGrad) hold(name ? (fields[first] as Module) : this, name ?? first, tensor);
      else this.registerBuffer(path, own(tensor, 'buffer'));
    }
  }
}
