import { blockUntilReady, defaultDevice, init, lax, nn, numpy as np, tree, valueAndGrad } from '@jax-js/jax';
import type { Device } from '../../../pkg/index.js';
import type { Row } from '../../rows.ts';
import { type Call, type Library, reportCores } from '../library.ts';
import { HEADS, type Layers, layersOf, NETWORKS, type Network } from '../networks.ts';

/** `jit`, or a stand-in that leaves a function as it is. */
export type Compile = <Args extends unknown[], Result>(
  f: (...args: Args) => Result,
) => (...args: Args) => Result;

function gelu(x: np.Array): np.Array {
  const inner = x.ref.mul(x.ref).mul(x.ref).mul(0.044715).add(x.ref).mul(0.79788456);
  return np.tanh(inner).add(1).mul(x).mul(0.5);
}

/** The matrices are inputs × outputs. */
const layers: Layers<np.Array> = {
  linear(x, [weight, bias], relu) {
    const product = np.matmul(x.reshape([-1, weight.shape[0]]), weight).add(bias);
    return (relu ? nn.relu(product) : product).reshape([...x.shape.slice(0, -1), -1]);
  },
  convPool(x, [weight, bias]) {
    const planes = nn.relu(lax.conv(x, weight, [1, 1], 'SAME').add(bias.reshape([-1, 1, 1])));
    return lax.reduceWindow(planes, np.max, [2, 2], [2, 2]);
  },
  flatten: (x) => x.reshape([x.shape[0], -1]),
  layerNorm: (x, layer) => functions.layerNorm(x, ...layer),
  attention(query, key, value) {
    const heads = (x: np.Array) => x.reshape([...x.shape.slice(0, 2), HEADS, -1]);
    return nn.dotProductAttention(heads(query), heads(key), heads(value)).reshape(query.shape);
  },
  gelu: (x) => nn.gelu(x),
  add: (a, b) => a.add(b),
  again: (x) => x.ref,
};

interface AdamState {
  parameters: np.Array[];
  means: np.Array[];
  variances: np.Array[];
  count: np.Array;
}

/** The core package has no optimiser, so this is Adam as a pure function, which `jit` compiles whole. */
function adamStep(network: Network, state: AdamState, x: np.Array, labels: np.Array): [np.Array, AdamState] {
  const loss = (parameters: np.Array[], batch: np.Array, targets: np.Array) =>
    nn
      .logSoftmax(network(layers, batch, layersOf(parameters)).reshape(targets.shape), -1)
      .mul(targets)
      .sum()
      .mul(-1 / targets.shape[0]);
  const [value, gradients] = valueAndGrad(loss)(tree.ref(state.parameters), x, labels);
  const count = state.count.add(1);
  const correction = (beta: number) => np.subtract(1, np.exp(count.ref.mul(Math.log(beta))));
  const means = state.means.map((mean, i) => mean.mul(0.9).add(gradients[i].ref.mul(0.1)));
  const variances = state.variances.map((v, i) => v.mul(0.999).add(np.square(gradients[i]).mul(0.001)));
  const parameters = state.parameters.map((parameter, i) => {
    const spread = np.sqrt(variances[i].ref.div(correction(0.999))).add(1e-8);
    return parameter.sub(means[i].ref.mul(np.divide(1e-3, correction(0.9))).div(spread));
  });
  return [value, { parameters, means, variances, count }];
}

/** The running optimiser's state. It is lazy and the loss does not depend on it, so `force` waits for both. */
let adamState: AdamState | undefined;

function train(network: Network, [x, classes, ...initial]: np.Array[], compile: Compile): Call<np.Array> {
  const labels = nn.oneHot(classes.ref.astype(np.int32), initial[initial.length - 1].size);
  const parameters = initial.map((value) => (value.ndim === 2 ? np.transpose(value.ref) : value.ref));
  const zeros = () => parameters.map(({ shape }) => np.zeros(shape));
  const step = compile((state: AdamState, batch: np.Array, targets: np.Array) =>
    adamStep(network, state, batch, targets),
  );
  adamState = { parameters, means: zeros(), variances: zeros(), count: np.zeros([]) };
  const call = () => {
    const [value, next] = step(adamState as AdamState, x.ref, labels.ref);
    adamState = next;
    return value;
  };
  const dispose = () => {
    tree.dispose([adamState, labels]);
    adamState = undefined;
  };
  return Object.assign(call, { dispose });
}

/** Only the one add is compiled: `jit` overflows the stack on the whole chain. */
function addChain([a, b]: np.Array[], steps: number, compile: Compile): Call<np.Array> {
  const add = compile(functions.add);
  return () => {
    let x = a.ref;
    for (let i = 0; i < steps; i++) x = add(x, b.ref);
    return x;
  };
}

function keeping(index: number, results: np.Array[]): np.Array {
  tree.dispose(results.filter((_, other) => other !== index));
  return results[index];
}

/** These consume their arguments, as all of jax-js's functions do. */
const functions: Record<string, (...inputs: np.Array[]) => np.Array> = {
  matmul: (a, b) => np.matmul(a, b),
  matmulTransposed: (a, b) => np.matmul(a, b.transpose()),
  gelu,
  add: (a, b) => a.add(b),
  sum: (x) => x.sum(),
  sumDim0: (x) => x.sum(0),
  softmax: (x) => nn.softmax(x, -1),
  layerNorm: (x, weight, bias) => nn.standardize(x, -1, { epsilon: 1e-5 }).mul(weight).add(bias),
  sumTransposed: (x) => x.transpose().sum(1),
  sumIntegers: (x) => x.sum(1),
  castTransposed: (x) => x.transpose().astype(np.int32),
  castIntegers: (x) => x.astype(np.float32),
  // It has no function that copies a view.
  copyTransposed: (x) => x.transpose().add(1e-30),
  catIntegers: (a, b) => np.concatenate([a, b], 1),
  conv2d: (images, filters) => lax.conv(images, filters, [1, 1], 'SAME'),
  fft(pairs) {
    const { real, imag } = np.fft.fft({ real: pairs.ref.slice([], [], 0), imag: pairs.slice([], [], 1) });
    return np.stack([real, imag], -1);
  },
  svd: (x) => keeping(1, np.linalg.svd(x)),
  eigh: (x) => keeping(0, np.linalg.eigh(x)),
  inv: (x) => np.linalg.inv(x),
  sort: (x) => np.sort(x),
};

function prepare(
  { operation, steps = 1 }: Row,
  inputs: np.Array[],
  compile: Compile,
): Call<np.Array> | undefined {
  const network = NETWORKS[operation];
  if (network) return train(network, inputs, compile);
  if (operation === 'addChain') return addChain(inputs, steps, compile);
  if (!(operation in functions)) return undefined;
  // Its FFT takes only powers of two.
  if (operation === 'fft' && !Number.isInteger(Math.log2(inputs[0].shape[1]))) return undefined;
  if (operation === 'eigh') inputs[0] = inputs[0].ref.add(np.matrixTranspose(inputs[0]));
  if (operation === 'inv') inputs[0] = np.eye(inputs[0].shape[1]).mul(5).add(inputs[0]);
  // `jit` cannot compile `inv`.
  const compiled = operation === 'inv' ? functions.inv : compile(functions[operation]);
  return () => compiled(...inputs.map((input) => input.ref));
}

export default async function start(
  threads: number,
  device: Device,
  compile: Compile = (f) => f,
): Promise<Library<np.Array>> {
  // jax-js has no setting for this: it starts a worker for each core that it sees.
  reportCores(threads);
  const backend = device === 'gpu' ? 'webgpu' : 'wasm';
  await init(backend);
  defaultDevice(backend);
  return {
    lacks: ['float16'],
    upload: ({ values, shape, dtype }) => np.array(dtype ? new Int32Array(values) : values, { shape }),
    force: (x) => (adamState ? blockUntilReady([x, adamState]) : x.blockUntilReady()),
    read: (x) => x.ref.data() as Promise<Float32Array>,
    free: (x) => x.dispose(),
    prepare: (row, inputs) => prepare(row, inputs, compile),
  };
}
