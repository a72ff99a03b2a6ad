import { init, tensor } from 'tenrec';

/** The device that was used, and the gradient of a sum of squares, for each lane. */
export async function compute() {
  const results = [];
  for (const device of ['cpu', 'gpu']) {
    await init({ device });
    const x = tensor([1, 2, 3], { requiresGrad: true });
    x.mul(x).sum().backward();
    results.push(`${x.grad.device} ${await x.grad.toArray()}`);
  }
  return results.join('; ');
}
