import { type DType, init, linalg, nn, optim, type Tensor, tensor, zeros } from 'tenrec';

await init({ device: 'cpu' });
const dtype: DType = 'bfloat16';
using x: Tensor = zeros([2, 3], { dtype, requiresGrad: true });
export const total: number = await x.sum({ dim: 0, keepdim: true }).sum().item();
new optim.Adam(new nn.Linear(3, 2, { bias: false }).parameters(), { lr: 0.1 });

// @ts-expect-error: no such device
await init({ device: 'cuda' });
// @ts-expect-error: no such option
await init({ thread: 2 });
// @ts-expect-error: no such dtype
zeros([2], { dtype: 'float31' });
// @ts-expect-error: no such dtype
tensor([1], { dtype: 'f32' });
// @ts-expect-error: no such dtype
x.to('int128');
// @ts-expect-error: Python's spelling
zeros([2], { requires_grad: true });
// @ts-expect-error: no such option
x.sum({ dims: 0 });
// @ts-expect-error: no such option
linalg.svd(x, { full: true });
// @ts-expect-error: no such option
new nn.Linear(3, 2, { useBias: false });
// @ts-expect-error: no such option
new optim.Adam([x], { learningRate: 0.1 });
// @ts-expect-error: a read is a promise
export const early: number = x.item();
