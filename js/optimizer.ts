import { RESOURCE } from './call.ts';
import { camelCase, named, TensorError } from './error.ts';
import * as internal from './generated/internal.ts';
import type { Resource } from './generated/wasm.js';
import { type Tensors, tensorColumns } from './io/save.ts';
import { checkFunction, checkOptions, isOptions, itemsOf } from './signature.ts';
import type { Tensor } from './tensor.ts';

/** The options that a group can have. Each optimiser knows its own among them. */
export interface GroupOptions {
  lr: number;
  weightDecay: number;
  maximize: boolean;
  momentum?: number;
  dampening?: number;
  nesterov?: boolean;
  betas?: readonly [number, number];
  eps?: number;
  amsgrad?: boolean;
  decoupledWeightDecay?: boolean;
  alpha?: number;
  centered?: boolean;
  /** A label, which the optimiser makes no use of. */
  name?: string;
}

/** Parameters, with the options in which they differ from the optimiser's. */
export type NewGroup = { params: Tensor | Iterable<Tensor> } & Partial<GroupOptions>;

export type Params = Tensor | Iterable<Tensor> | Iterable<NewGroup>;

/** A live view of one group: assigning to an option changes the next step. */
export type ParamGroup = { readonly params: Tensor[] } & GroupOptions;

function takeApart(op: string, group: unknown) {
  if (!isOptions(group) || !group.params)
    throw new TensorError('argument', op, 'a group must be an object with params');
  const { params, name, ...options } = group;
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  return {
    params: (itemsOf(op, params) ?? [params]) as Tensor[],
    name: name as string | undefined,
    options: [given.map(([key]) => key), given.map(([, value]) => value)] as const,
  };
}

const views = new WeakMap<Optimizer, ParamGroup[]>();

function view(optimizer: Optimizer, index: number): ParamGroup {
  const options = () => internal.groupOptions(optimizer, index);
  const group = {
    get params() {
      return internal.groupParams(optimizer, index);
    },
  };
  options().forEach(([name], position) => {
    const key = camelCase(name);
    Object.defineProperty(group, key, {
      enumerable: true,
      // A copy that was changed would change nothing.
      get: () => Object.freeze(options()[position]?.[1]),
      set: (value) => named(key, () => internal.setGroupOptions(optimizer, index, [key], [value])),
    });
  });
  return group as ParamGroup;
}

function label(optimizer: Optimizer, index: number, name: string | undefined): void {
  if (name !== undefined) Object.assign(optimizer.paramGroups.at(index) ?? {}, { name });
}

/** Moves parameters against their gradients. Its state is no handle, so no `scope` frees it. */
export abstract class Optimizer {
  readonly [RESOURCE]: Resource;

  protected constructor(resource: Resource) {
    this[RESOURCE] = resource;
  }

  /** The first group's learning rate. Assigning to it sets every group's, and compiles nothing. */
  get lr(): number {
    return internal.lr(this);
  }

  set lr(rate: number) {
    internal.setLr(this, rate);
  }

  /** The groups, whose options can be assigned to. */
  get paramGroups(): readonly ParamGroup[] {
    const count = named('paramGroups', () => internal.groupCount(this));
    const groups = views.get(this) ?? [];
    while (groups.length < count) groups.push(view(this, groups.length));
    views.set(this, groups);
    return Object.freeze([...groups]);
  }

  /** Adds parameters. The options that the group leaves out are those that the optimiser was made with. */
  addParamGroup(group: NewGroup): void {
    const { params, name, options } = takeApart('addParamGroup', group);
    internal.addParamGroup(this, params, ...options);
    label(this, -1, name);
  }

  /** Updates every parameter that has a gradient. It first calls `closure`, if there is one, and gives its result. */
  step(): void;
  step<T>(closure: () => T): T;
  step(closure?: () => unknown): unknown {
    if (closure != null) checkFunction('step', closure);
    const loss = closure?.();
    internal.step(this);
    return loss;
  }

  /** Clears the gradients, or with `setToNone: false` fills them with zeros. */
  zeroGrad(options?: boolean | { setToNone?: boolean }): void {
    const setToNone = isOptions(options)
      ? checkOptions('zeroGrad', options, ['setToNone']).setToNone
      : options;
    internal.zeroGrad(this, setToNone as boolean | undefined);
  }

  /** Its options and state as they are now, under PyTorch's names joined by dots, such as `state.0.exp_avg`. */
  stateDict(): Record<string, Tensor> {
    return Object.fromEntries(named('stateDict', () => internal.optimizerState(this)));
  }

  /** Takes on the options and state of an optimiser of the same kind and parameters, or changes nothing. */
  loadStateDict(state: Tensors): void {
    named('loadStateDict', () => internal.loadOptimizerState(this, ...tensorColumns('loadStateDict', state)));
  }
}

/** Lets a generated class, which takes an array of tensors, take any iterable of tensors or groups. */
export function withGroups<T>(Base: T): T {
  const Plain = Base as new (...args: unknown[]) => Optimizer;
  return class extends Plain {
    constructor(params: unknown, ...rest: unknown[]) {
      const op = new.target.name;
      const items = itemsOf(op, params);
      const groups = items?.some(isOptions) ? items.map((group) => takeApart(op, group)) : undefined;
      super(groups?.flatMap((group) => group.params) ?? items ?? params, ...rest);
      if (!groups) return;
      internal.splitGroups(
        this,
        groups.map((group) => group.params.length),
      );
      groups.forEach(({ name, options }, index) => {
        named(op, () => internal.setGroupOptions(this, index, ...options));
        label(this, index, name);
      });
    }
  } as T;
}
