// What the self-check computes: a sample of each family of kernels. `draw` gives the same numbers on every device.

import { autograd, fft, linalg, nn, type Tensor } from 'tenrec';
import type { CheckName } from './check-names.ts';

const F = nn.functional;

type Check = (draw: (...shape: number[]) => Tensor) => Tensor;

export const CHECKS: Record<CheckName, Check> = {
  'Fused arithmetic': (draw) => draw(67, 129).mul(draw(129)).add(1).abs().sqrt().div(3),
  'Maths functions': (draw) => draw(4099).mul(4).sin().add(draw(4099).erf()).add(draw(4099).exp().log1p()),
  Reductions: (draw) => draw(300, 257).logsumexp(0).add(draw(257, 300).var(1)),
  'Running sums': (draw) => draw(3, 5000).cumsum(1),
  'Matrix product': (draw) => draw(65, 130).matmul(draw(97, 130).T),
  'Convolution and pooling': (draw) => F.maxPool2d(F.conv2d(draw(2, 3, 17, 17), draw(8, 3, 3, 3)), 2),
  'Softmax and layer norm': (draw) => F.layerNorm(draw(33, 200), [200]).softmax(1),
  Attention: (draw) => F.scaledDotProductAttention(draw(2, 40, 16), draw(2, 40, 16), draw(2, 40, 16)),
  'Sorting and indexing': (draw) => draw(3000).indexSelect(0, draw(3000).argsort()),
  '64-bit integers': (draw) => draw(1000).floor().long().mul(3_000_000_007n).remainder(1009),
  Float64: (draw) => draw(1000).double().add(1e6).sub(1e6).mul(draw(1000)),
  'Fourier transform': (draw) => fft.rfft(draw(4, 360)).abs(),
  'Singular values': (draw) => linalg.svdvals(draw(5, 8, 6)),
  Gradients(draw) {
    const weight = draw(10, 30).requiresGrad_();
    return autograd.grad(F.linear(draw(16, 30), weight).tanh().square().mean(), weight)[0] as Tensor;
  },
};
