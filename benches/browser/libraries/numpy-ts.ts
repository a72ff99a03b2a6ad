import * as np from 'numpy-ts';
import type { Row } from '../../rows.ts';
import { type Call, chain, type Library } from '../library.ts';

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

function layerNorm([x, weight, bias]: np.NDArray[]): np.NDArray {
  const mean = x.mean(1, true) as np.NDArray;
  const centred = x.subtract(mean);
  const spread = pipe(
    centred,
    (y) => y.multiply(y),
    (y) => y.mean(1, true) as np.NDArray,
    (y) => y.add(1e-5),
    np.sqrt,
  );
  const result = pipe(
    centred,
    (y) => y.divide(spread),
    (y) => y.multiply(weight),
    (y) => y.add(bias),
  );
  for (const temporary of [mean, centred, spread]) temporary.dispose();
  return result;
}

function complex(pairs: np.NDArray): np.NDArray {
  const x = np.zeros(pairs.shape.slice(0, -1), 'complex64');
  (x.data as Float32Array).set(pairs.data as Float32Array);
  return x;
}

function keeping(wanted: string, results: object): np.NDArray {
  for (const [name, result] of Object.entries(results)) if (name !== wanted) result.dispose();
  return (results as Record<string, np.NDArray>)[wanted];
}

/** It has no gradients or layers. */
function prepare({ operation, steps = 1 }: Row, inputs: np.NDArray[]): Call<Value> | undefined {
  if (operation === 'fft') inputs[0] = complex(inputs[0]);
  if (operation === 'eigh') inputs[0] = inputs[0].add(np.swapaxes(inputs[0], -1, -2));
  if (operation === 'inv')
    inputs[0] = inputs[0].add(np.eye(inputs[0].shape[1], undefined, 0, 'float32').multiply(5));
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
    layerNorm: () => layerNorm(inputs),
    sumTransposed: () => pipe(a, np.transpose, (y) => y.sum(1) as np.NDArray),
    sumIntegers: () => a.sum(1) as np.NDArray,
    maxHalves: () => a.max(1) as np.NDArray,
    // Its `astype` gives the wrong order for a view.
    castTransposed: () => pipe(a, np.transpose, np.ascontiguousarray, (y) => y.astype('int32')),
    castIntegers: () => a.astype('float32'),
    castHalves: () => a.astype('float32'),
    copyTransposed: () => pipe(a, np.transpose, np.ascontiguousarray),
    catIntegers: () => np.concatenate([a, b], 1),
    copyHalves: () => pipe(a, np.transpose, np.ascontiguousarray),
    fft: () => np.fft.fft(a),
    svd: () => keeping('s', np.linalg.svd(a)),
    eigh: () => keeping('w', np.linalg.eigh(a)),
    inv: () => np.linalg.inv(a),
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
    upload({ values, shape, dtype = 'float32' }) {
      const x = np.zeros(shape, dtype);
      (x.data as Float32Array).set(values);
      return x;
    },
    read: async (x) =>
      typeof x === 'number' ? [x] : Float32Array.from(np.ravel(x).data as Float32Array, Number),
    free(x) {
      if (typeof x !== 'number') x.dispose();
    },
    prepare,
  };
}
