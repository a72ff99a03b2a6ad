import { start, stop } from './generated/profiler.ts';
import { checkFunction } from './signature.ts';
import { Tensor } from './tensor.ts';
import type { KernelProfile } from './types.ts';

/** The kernels that `body` runs on the default device. If it returns tensors, computing them counts too. */
export async function profile(body: () => unknown): Promise<KernelProfile[]> {
  checkFunction('profile', body);
  start();
  try {
    const results = [await body()].flat();
    await Promise.all(results.map((result) => result instanceof Tensor && result.ready()));
  } catch (error) {
    await stop();
    throw error;
  }
  return stop();
}
