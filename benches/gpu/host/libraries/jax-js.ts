import { defaultDevice, init, nn, numpy as np } from '@jax-js/jax';
import { type Library, SIDE, stepsOf } from '../library.ts';

type Compute = (x: np.Array, w: np.Array) => np.Array;

/** Like all of jax-js's functions, these consume their arguments. */
const functions: Library<np.Array>['steps'] = {
  add: (x, w) => x.add(w),
  gelu(x, w) {
    w.dispose();
    const inner = x.ref.mul(x.ref).mul(x.ref).mul(0.044715).add(x.ref).mul(0.79788456);
    return np.tanh(inner).add(1).mul(x).mul(0.5);
  },
  reduction: (x, w) => w.sub(x.mean(1, { keepdims: true })),
  matmul: (x, w) => np.matmul(x, w),
  softmax(x, w) {
    w.dispose();
    return nn.softmax(x, -1);
  },
  dense: (x, w) => nn.relu(np.matmul(x, w.ref).add(w)),
};

export default async function start(compile = (f: Compute): Compute => f): Promise<Library<np.Array>> {
  await init('webgpu');
  defaultDevice('webgpu');
  return {
    upload: (values) => np.array(values, { shape: [SIDE, SIDE] }),
    steps: stepsOf(functions, (compute) => {
      const compiled = compile(compute);
      return (x, w) => compiled(x, w.ref);
    }),
    force(x) {
      // This submits at once. Otherwise later arrays would each carry a list of all the work that is waiting.
      x.ref.gpuBufferSync();
      return x.ref.blockUntilReady().then((held) => held.dispose());
    },
    read: (x) => x.ref.data() as Promise<Float32Array>,
    free: (x) => x.dispose(),
  };
}
