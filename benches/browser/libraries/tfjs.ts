import { getThreadsCount, setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import type { Row } from '../../rows.js';
import '@tensorflow/tfjs-core/dist/register_all_gradients';
import { type Call, chain, type Library, reportCores } from '../library.js';

function gelu(x: tf.Tensor): tf.Tensor {
  const inner = tf.mul(tf.add(tf.mul(tf.mul(tf.mul(x, x), x), 0.044715), x), 0.79788456);
  return tf.mul(tf.mul(tf.add(tf.tanh(inner), 1), x), 0.5);
}

function adam([x, classes, ...initial]: tf.Tensor[]): Call<tf.Tensor> {
  // tfjs's own layout: weights as inputs × outputs, and one-hot labels.
  const parameters = tf.tidy(() => initial.map((value) => tf.variable(tf.transpose(value))));
  const [w1, b1, w2, b2] = parameters;
  const labels = tf.tidy(() => tf.cast(tf.oneHot(tf.cast(classes, 'int32'), b2.size), 'float32'));
  const optimizer = tf.train.adam(1e-3, 0.9, 0.999, 1e-8);
  const loss = (): tf.Scalar => {
    const hidden = tf.fused.matMul({ a: x, b: w1, bias: b1, activation: 'relu' });
    return tf.losses.softmaxCrossEntropy(labels, tf.fused.matMul({ a: hidden, b: w2, bias: b2 }));
  };
  const dispose = () => {
    optimizer.dispose();
    tf.dispose([labels, parameters]);
  };
  return Object.assign(() => optimizer.minimize(loss, true, parameters) as tf.Scalar, { dispose });
}

/** There is no `sort`: tfjs has only `topk`. */
function prepare({ operation, steps }: Row, inputs: tf.Tensor[]): Call<tf.Tensor> | undefined {
  if (operation === 'adam') return adam(inputs);
  const [a, b] = inputs;
  const calls: Record<string, Call<tf.Tensor>> = {
    matmul: () => tf.matMul(a, b),
    // Ten times faster with the copy than with `transposeB`.
    matmulTransposed: () => tf.tidy(() => tf.matMul(a, tf.transpose(b))),
    gelu: () => tf.tidy(() => gelu(a)),
    add: () => tf.add(a, b),
    sum: () => tf.sum(a),
    sumDim0: () => tf.sum(a, 0),
    softmax: () => tf.softmax(a),
    addChain: () => chain(a, steps, (x) => tf.add(x, b)),
  };
  return calls[operation];
}

export default async function start(threads: number): Promise<Library<tf.Tensor>> {
  const wasm = new URL(
    '../../node_modules/@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm.wasm',
    import.meta.url,
  );
  setWasmPaths(new URL('.', wasm).href);
  // tfjs never starts more threads than half the cores that it sees.
  reportCores(2 * threads);
  setThreadsCount(threads);
  tf.enableProdMode();
  if (!(await tf.setBackend('wasm'))) throw new Error('tfjs could not start its wasm backend');
  if (getThreadsCount() !== threads)
    throw new Error(`tfjs started ${getThreadsCount()} threads, not ${threads}`);
  return {
    upload: ({ values, shape }) => tf.tensor(values, shape),
    read: (x) => x.data(),
    free: (x) => x.dispose(),
    prepare,
  };
}
