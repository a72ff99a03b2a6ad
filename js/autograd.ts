import { callback } from './call.ts';
import { TensorError } from './error.ts';
import * as internal from './generated/internal.ts';
import { collecting } from './handles.ts';
import { noGrad } from './lifetime.ts';
import { checkFunction } from './signature.ts';
import { Tensor } from './tensor.ts';

export * from './generated/autograd.ts';

/** A function's value, with how to turn that value's gradient into one for each input. */
export interface WithGradient {
  value: Tensor;
  gradient: (gradient: Tensor) => Tensor | readonly (Tensor | null)[];
}

/**
 * Gives a function a gradient of your own. `forward` runs without recording. The tensors that it makes,
 * and its inputs, last for as long as its `gradient` could use them, whatever scope ends meanwhile.
 */
export function customGradient<Inputs extends Tensor[]>(
  forward: (...inputs: Inputs) => WithGradient,
): (...inputs: Inputs) => Tensor {
  const op = 'customGradient';
  checkFunction(op, forward);
  return (...inputs) => {
    // Handles that no scope owns are left to the collector.
    const [own, { value, gradient }] = collecting([], () => {
      const own = internal.freeze(inputs) as Inputs;
      return [own, (noGrad(() => forward(...own)) ?? {}) as WithGradient] as const;
    });
    if (!(value instanceof Tensor) || typeof gradient !== 'function') {
      throw new TensorError('argument', op, 'the function must return { value, gradient }');
    }
    return internal.attachGradient(
      value,
      own,
      callback(op, ([given]) => gradient(given as Tensor)),
    );
  };
}

/**
 * Compares the whole Jacobian of `fn` with central differences, for each input that requires gradients. It
 * resolves to true, or rejects with the first entry that disagrees. The defaults are PyTorch's for float64,
 * and looser otherwise.
 */
export async function gradcheck(
  fn: (...inputs: Tensor[]) => Tensor,
  inputs: Tensor | readonly Tensor[],
  options?: { eps?: number; atol?: number; rtol?: number },
): Promise<true> {
  checkFunction('gradcheck', fn);
  await internal.gradcheck(
    callback('gradcheck', (tensors) => fn(...tensors)),
    inputs,
    options,
  );
  return true;
}
