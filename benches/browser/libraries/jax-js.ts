import { blockUntilReady, defaultDevice, init, lax, nn, numpy as np, tree, valueAndGrad } from '@jax-js/jax';
import type { Device } from '../../../pkg/index.js';
import type { Row } from '../../rows.js';
import { type Call, type Library, reportCores } from '../library.js';

/** `jit`, or a stand-in that leaves a function as it is. */
export type Compile = <Args extends unknown[], Result>(
  f: (...args: Args) => Result,
) => (...args: Args) => Result;

function gelu(x: np.Array): np.Array {
  const inner = x.ref.mul(x.ref).mul(x.ref).mul(0.044715).add(x.ref).mul(0.79788456);
  return np.tanh(inner).add(1).mul(x).mul(0.5);
}

function loss([w1, b1, w2, b2]: np.Array[], x: np.Array, labels: np.Array): np.Array {
  const logits = np.matmul(nn.relu(np.matmul(x, w1).add(b1)), w2).add(b2);
  return nn
    .logSoftmax(logits, -1)
    .mul(labels)
    .sum()
    .mul(-1 / x.shape[0]);
}

interface AdamState {
  parameters: np.Array[];
  means: np.Array[];
  variances: np.Array[];
  count: np.Array;
}

/** The core package has no optimiser, so this is Adam as a pure function, which `jit` compiles whole. */
function adamStep(state: AdamState, x: np.Array, labels: np.Array): [np.Array, AdamState] {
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

function adam([x, classes, ...initial]: np.Array[], compile: Compile): Call<np.Array> {
  const labels = nn.oneHot(classes.ref.astype(np.int32), initial[3].size);
  const parameters = initial.map((value) => np.transpose(value.ref));
  const zeros = () => parameters.map(({ shape }) => np.zeros(shape));
  const step = compile(adamStep);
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
  { operation, steps }: Row,
  inputs: np.Array[],
  compile: Compile,
): Call<np.Array> | undefined {
  if (operation === 'adam') return adam(inputs, compile);
  if (operation === 'addChain') return addChain(inputs, steps, compile);
  if (!(operation in functions)) return undefined;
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
    upload: ({ values, shape }) => np.array(values, { shape }),
    force: (x) => (adamState ? blockUntilReady([x, adamState]) : x.blockUntilReady()),
    read: (x) => x.ref.data() as Promise<Float32Array>,
    free: (x) => x.dispose(),
    prepare: (row, inputs) => prepare(row, inputs, compile),
  };
}
