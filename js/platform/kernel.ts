import { callback, RESOURCE } from '../call.ts';
import { named, promised, TensorError } from '../error.ts';
import { compileKernel, runKernel } from '../generated/internal.ts';
import type { Optimizer } from '../optimizer.ts';
import { checkFunction, checkOptions } from '../signature.ts';
import { Tensor } from '../tensor.ts';
import type { DType } from '../types.ts';

export interface KernelOptions {
  /**
   * WGSL with one entry point. The inputs are bindings 0, 1 and so on of group 0, as `var<storage, read>`, and the output
   * is the next, as `var<storage, read_write>`. Each is a row-major array of no fixed size. The output starts as zeros.
   */
  code: string;
  /** The dtype of each input. */
  inputs: readonly DType[];
  /** The dtype of the output, by default that of the first input. */
  output?: DType;
  /** The shape of the output, by default that of the first input. */
  shape?: (...inputs: Tensor[]) => readonly number[];
  /** How many workgroups to run, in up to three dimensions. */
  workgroups: (...inputs: Tensor[]) => number | readonly number[];
  /** One gradient for each input. Without this, a backward pass that reaches the kernel fails. */
  gradient?: (gradient: Tensor, inputs: Tensor[], output: Tensor) => Tensor | readonly (Tensor | null)[];
}

const OP = 'customKernel';

/** Compiles WGSL into an operation on the open GPU. If the code is wrong, it rejects with the line. */
export async function customKernel(options: KernelOptions): Promise<(...inputs: Tensor[]) => Tensor> {
  const given = checkOptions(OP, options, [
    'code',
    'inputs',
    'output',
    'shape',
    'workgroups',
    'gradient',
  ]) as KernelOptions;
  const { code, inputs, output = inputs?.[0], shape, workgroups, gradient } = given;
  for (const body of [workgroups, ...[shape, gradient].filter((body) => body !== undefined)])
    checkFunction(OP, body);
  const backward =
    gradient && callback(OP, ([g, result, ...saved]) => gradient(g as Tensor, saved, result as Tensor));
  const resource = await promised(OP, compileKernel(code, inputs, output as DType, backward));
  const kernel = { [RESOURCE]: resource } as Optimizer;
  return (...tensors) => {
    if (!tensors.every((input) => input instanceof Tensor))
      throw new TensorError('argument', OP, 'every input must be a tensor');
    const [size, count] = [shape?.(...tensors) ?? tensors[0]?.shape ?? [], workgroups(...tensors)];
    return named(OP, () => runKernel(kernel, tensors, size, count));
  };
}
