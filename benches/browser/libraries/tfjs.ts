import { getThreadsCount, setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import plainUrl from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm.wasm?url';
import simdUrl from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm?url';
import threadedUrl from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-threaded-simd.wasm?url';
import type { WebGPUBackend } from '@tensorflow/tfjs-backend-webgpu';
import * as tf from '@tensorflow/tfjs-core';
import type { Device } from '../../../pkg/index.js';
import type { Row } from '../../rows.ts';
import '@tensorflow/tfjs-core/dist/register_all_gradients';
import { type Call, chain, type Library, reportCores } from '../library.ts';
import { HEADS, type Layers, layersOf, NETWORKS, type Network } from '../networks.ts';
import { resnet } from './tfjs-resnet.ts';

function gelu(x: tf.Tensor): tf.Tensor {
  const inner = tf.mul(tf.add(tf.mul(tf.mul(tf.mul(x, x), x), 0.044715), x), 0.79788456);
  return tf.mul(tf.mul(tf.add(tf.tanh(inner), 1), x), 0.5);
}

/** The weights are inputs × outputs. There is no `convPool`, as the wasm backend has no gradient for a filter. */
const layers = {
  linear(x, [b, bias], relu) {
    const a = tf.reshape(x, [-1, b.shape[0] as number]);
    const product = tf.fused.matMul({ a, b, bias, activation: relu ? 'relu' : 'linear' });
    return tf.reshape(product, [...x.shape.slice(0, -1), -1]);
  },
  layerNorm: (x, layer) => layerNorm([x, ...layer]),
  attention(query, key, value) {
    const heads = (x: tf.Tensor, order: number[]) =>
      tf.transpose(tf.reshape(x, [...x.shape.slice(0, 2), HEADS, -1]), order);
    const scores = tf.matMul(heads(query, [0, 2, 1, 3]), heads(key, [0, 2, 3, 1]));
    const weights = tf.softmax(tf.mul(scores, Math.sqrt(HEADS / (query.shape[2] as number))));
    return tf.reshape(
      tf.transpose(tf.matMul(weights, heads(value, [0, 2, 1, 3])), [0, 2, 1, 3]),
      query.shape,
    );
  },
  gelu,
  add: (a, b) => tf.add(a, b),
  again: (x) => x,
} as Layers<tf.Tensor>;

function train(network: Network, [x, classes, ...initial]: tf.Tensor[]): Call<tf.Tensor> {
  const parameters = tf.tidy(() => initial.map((value) => tf.variable(tf.transpose(value))));
  const labels = tf.tidy(() =>
    tf.cast(tf.oneHot(tf.cast(classes, 'int32'), initial.at(-1)?.size ?? 0), 'float32'),
  );
  const optimizer = tf.train.adam(1e-3, 0.9, 0.999, 1e-8);
  const loss = (): tf.Scalar =>
    tf.losses.softmaxCrossEntropy(
      labels,
      tf.reshape(network(layers, x, layersOf<tf.Tensor>(parameters)), labels.shape),
    );
  const dispose = () => {
    optimizer.dispose();
    tf.dispose([labels, parameters]);
  };
  return Object.assign(() => optimizer.minimize(loss, true, parameters) as tf.Scalar, { dispose });
}

function layerNorm([x, weight, bias]: tf.Tensor[]): tf.Tensor {
  const centred = tf.sub(x, tf.mean(x, -1, true));
  const scale = tf.rsqrt(tf.add(tf.mean(tf.square(centred), -1, true), 1e-5));
  return tf.add(tf.mul(tf.mul(centred, scale), weight), bias);
}

/** In tfjs's own layout, with the channels last. `read` puts them back. */
function conv2d([images, filters]: tf.Tensor[]): Call<tf.Tensor> {
  const own = [tf.transpose(images, [0, 2, 3, 1]), tf.transpose(filters, [2, 3, 1, 0])] as tf.Tensor4D[];
  return Object.assign(() => tf.conv2d(own[0], own[1], 1, 'same'), { dispose: () => tf.dispose(own) });
}

/** There is no `sort`, as tfjs has only `topk`, and its wasm backend has no FFT or decompositions. */
async function prepare(
  { operation, steps = 1, model }: Row,
  inputs: tf.Tensor[],
): Promise<Call<tf.Tensor> | undefined> {
  const network = NETWORKS[operation];
  if (network && operation !== 'cnn') return train(network, inputs);
  if (model && operation === 'resnet') return resnet(model, inputs[0]);
  if (operation === 'conv2d') return conv2d(inputs);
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
    layerNorm: () => tf.tidy(() => layerNorm(inputs)),
    // It has no views, so a transpose is a copy.
    sumTransposed: () => tf.sum(a, 0),
    sumIntegers: () => tf.sum(a, 1),
    castTransposed: () => tf.tidy(() => tf.cast(tf.transpose(a), 'int32')),
    castIntegers: () => tf.cast(a, 'float32'),
    copyTransposed: () => tf.transpose(a),
    catIntegers: () => tf.concat([a, b], 1),
    addChain: () => chain(a, steps, (x) => tf.add(x, b)),
  };
  return calls[operation];
}

async function startWasm(threads: number): Promise<void> {
  setWasmPaths({
    'tfjs-backend-wasm.wasm': plainUrl,
    'tfjs-backend-wasm-simd.wasm': simdUrl,
    'tfjs-backend-wasm-threaded-simd.wasm': threadedUrl,
  });
  // Its threads start from the text of a function, which does not survive the site's bundling.
  if (threads === 1) tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
  // tfjs never starts more threads than half the cores that it sees.
  reportCores(2 * threads);
  setThreadsCount(threads);
  if (!(await tf.setBackend('wasm'))) throw new Error('tfjs could not start its wasm backend');
  if (getThreadsCount() !== threads)
    throw new Error(`tfjs started ${getThreadsCount()} threads, not ${threads}`);
}

/** Gives a function that waits for the GPU. tfjs's own ways to wait would also copy the result to the host. */
async function startWebGpu(): Promise<() => Promise<unknown>> {
  await import('@tensorflow/tfjs-backend-webgpu');
  if (!(await tf.setBackend('webgpu'))) throw new Error('tfjs could not start its WebGPU backend');
  const backend = tf.backend() as WebGPUBackend;
  return () => {
    backend.ensureCommandEncoderReady();
    backend.endComputePassEncoder();
    backend.submitQueue();
    return backend.queue.onSubmittedWorkDone();
  };
}

function read(x: tf.Tensor): Promise<ArrayLike<number>> {
  const channelsFirst = x.rank === 4 ? tf.transpose(x, [0, 3, 1, 2]) : tf.clone(x);
  return channelsFirst.data().finally(() => channelsFirst.dispose());
}

export default async function start(threads: number, device: Device): Promise<Library<tf.Tensor>> {
  tf.enableProdMode();
  if (device === 'cpu') await startWasm(threads);
  return {
    lacks: ['float16'],
    upload: ({ values, shape, dtype }) => tf.tensor(dtype ? new Int32Array(values) : values, shape),
    force: device === 'gpu' ? await startWebGpu() : undefined,
    read,
    free: (x) => x.dispose(),
    prepare,
  };
}
