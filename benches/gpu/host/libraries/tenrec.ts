import { init, scope, type Tensor, tensor } from '../../../../pkg/index.js';
import { disposingSteps, type Library, SIDE } from '../library.ts';

export default async function start(): Promise<Library<Tensor>> {
  await init({ device: 'gpu' });
  return {
    upload: (values) => tensor(values, { shape: [SIDE, SIDE] }),
    steps: disposingSteps<Tensor>(
      {
        add: (x, w) => x.add(w),
        gelu: (x) => x.mul(x).mul(x).mul(0.044715).add(x).mul(0.79788456).tanh().add(1).mul(x).mul(0.5),
        reduction: (x, w) => w.sub(x.mean(1, true)),
        matmul: (x, w) => x.matmul(w),
        softmax: (x) => x.softmax(-1),
        dense: (x, w) => x.matmul(w).add(w).relu(),
      },
      scope,
    ),
    force: (x) => x.ready(),
    read: (x) => x.data() as Promise<Float32Array>,
    free: (x) => x.dispose(),
  };
}
