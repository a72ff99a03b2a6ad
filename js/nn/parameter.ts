import { named } from '../error.ts';
import { OWNER, type Owned } from '../handles.ts';
import { checkTensor } from '../signature.ts';
import { Tensor } from '../tensor.ts';

/** Gives a handle to a module, so that no `scope` or `dispose` releases it but the module's own. */
export function own(tensor: Tensor, kind: 'parameter' | 'buffer'): Tensor {
  (tensor as Owned)[OWNER] = kind;
  return tensor;
}

export function kindOf(value: unknown): 'parameter' | 'buffer' | undefined {
  return value instanceof Tensor ? (value as Owned)[OWNER] : undefined;
}

function parameter(data: Tensor, requiresGrad: boolean | { requiresGrad?: boolean } = true): Tensor {
  checkTensor('Parameter', data);
  const tracked = typeof requiresGrad === 'object' ? requiresGrad?.requiresGrad : requiresGrad;
  return named('Parameter', () => own(data.detach().requiresGrad_(tracked), 'parameter'));
}

/** A tensor that a module learns, once it is one of the module's fields. It shares the storage of `data`. */
export const Parameter = /* @__PURE__ */ Object.defineProperty(parameter, Symbol.hasInstance, {
  value: (value: unknown) => kindOf(value) === 'parameter',
}) as typeof parameter & (new (...args: Parameters<typeof parameter>) => Tensor);

export type Parameter = Tensor;
