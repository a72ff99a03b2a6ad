import * as np from 'numpy-ts';
import type { Row } from '../../rows.js';
import { type Call, chain, type Library } from '../library.js';

/** A whole-array reduction gives a plain number. */
type Value = np.NDArray | number;
type Step = (x: np.NDArray) => np.NDArray;

/** Runs `steps` in turn, freeing each intermediate at once. */
function pipe(start: np.NDArray, ...steps: Step[]): np.NDArray {
  let next = 0;
  return chain(start, steps.length, (x) => steps[next++](x));
}

function gelu(x: np.NDArray): np.NDArray {
  return pipe(
    x,
    (y) => y.multiply(x),
    (y) => y.multiply(x),
    (y) => y.multiply(0.044715),
    (y) => y.add(x),
    (y) => y.multiply(0.79788456),
    (y) => np.tanh(y),
    (y) => y.add(1),
    (y) => y.multiply(x),
    (y) => y.multiply(0.5),
  );
}

function softmax(x: np.NDArray): np.NDArray {
  const largest = x.max(1, true) as np.NDArray;
  const powers = pipe(x, (y) => y.subtract(largest), np.exp);
  const total = powers.sum(1, true) as np.NDArray;
  const result = powers.divide(total);
  for (const temporary of [largest, powers, total]) temporary.dispose();
  return result;
}

/** There is no `adam`, as numpy-ts has no gradients. */
function prepare({ operation, steps }: Row, inputs: np.NDArray[]): Call<Value> | undefined {
  const [a, b] = inputs;
  const calls: Record<string, Call<Value>> = {
    matmul: () => a.matmul(b),
    // Ten times faster with the copy than on the transposed view.
    matmulTransposed: () => pipe(b, np.transpose, np.ascontiguousarray, (y) => a.matmul(y)),
    gelu: () => gelu(a),
    add: () => a.add(b),
    sum: () => a.sum() as number,
    sumDim0: () => a.sum(0) as np.NDArray,
    softmax: () => softmax(a),
    sort: () => np.sort(a),
    addChain: () => chain(a, steps, (x) => x.add(b)),
  };
  return calls[operation];
}

/** numpy-ts always runs on one thread. */
export default async function start(): Promise<Library<np.NDArray, Value>> {
  // A full heap silently moves arrays to JavaScript, where they are much slower.
  np.configureWasm({ maxMemory: 2 ** 30 });
  return {
    upload({ values, shape }) {
      const x = np.zeros(shape, 'float32');
      (x.data as Float32Array).set(values);
      return x;
    },
    read: async (x) => (typeof x === 'number' ? [x] : (x.flatten().data as Float32Array)),
    free(x) {
      if (typeof x !== 'number') x.dispose();
    },
    prepare,
  };
}
