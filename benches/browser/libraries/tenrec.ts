import { DISTILGPT2, Gpt2 } from '../../../examples/models/gpt2.js';
import { MINILM, MiniLM } from '../../../examples/models/minilm.js';
import {
  type Device,
  eye,
  fft,
  init,
  linalg,
  nn,
  optim,
  scope,
  type Tensor,
  tensor,
  viewAsComplex,
} from '../../../pkg/index.js';
import type { Row } from '../../rows.js';
import { type Call, chain, type Library, modelUrl } from '../library.js';

const { conv2d, crossEntropy, layerNorm, linear, relu } = nn.functional;

function gelu(x: Tensor): Tensor {
  return x.mul(x).mul(x).mul(0.044715).add(x).mul(0.79788456).tanh().add(1).mul(x).mul(0.5);
}

function adam([x, classes, ...parameters]: Tensor[]): Call<Tensor> {
  const labels = classes.to('int64');
  const [w1, b1, w2, b2] = parameters.map((parameter) => parameter.requiresGrad_());
  const optimizer = new optim.Adam(parameters, { lr: 1e-3 });
  return () =>
    scope(() => {
      optimizer.zeroGrad();
      const loss = crossEntropy(linear(relu(linear(x, w1, b1)), w2, b2), labels);
      loss.backward();
      optimizer.step();
      return loss;
    });
}

async function minilm([classes]: Tensor[]): Promise<Call<Tensor>> {
  const model = await MiniLM.load(modelUrl(`${MINILM}/model.safetensors`));
  const [ids, mask] = [classes.long(), classes.ge(0)];
  return Object.assign(() => model.forward(ids, mask), { dispose: () => model.dispose() });
}

async function gpt2(quantized: boolean): Promise<Call<Tensor>> {
  const model = await Gpt2.load(modelUrl(`${DISTILGPT2}/model.safetensors`));
  const cache = (quantized ? nn.quantize(model) : model).newCache(101);
  model.forward([...Array(100).keys()], cache, 0).dispose();
  return Object.assign(() => model.forward([100], cache, 100), { dispose: () => model.dispose() });
}

async function prepare({ operation, steps }: Row, inputs: Tensor[]): Promise<Call<Tensor> | undefined> {
  if (operation.startsWith('gpt2')) return gpt2(operation === 'gpt2Int8');
  if (operation === 'minilm') return minilm(inputs);
  if (operation === 'adam') return adam(inputs);
  const [a, b, c] = inputs;
  if (operation === 'eigh') await a.add_(a.mT).ready();
  if (operation === 'inv') await a.add_(eye(a.size(-1)).mul(5)).ready();
  const calls: Record<string, Call<Tensor>> = {
    matmul: () => a.matmul(b),
    matmulTransposed: () => scope(() => a.matmul(b.T)),
    gelu: () => scope(() => gelu(a)),
    add: () => a.add(b),
    sum: () => a.sum(),
    sumDim0: () => a.sum(0),
    softmax: () => a.softmax(-1),
    layerNorm: () => layerNorm(a, b.shape, b, c),
    conv2d: () => conv2d(a, b, { padding: 1 }),
    fft: () => scope(() => fft.fft(viewAsComplex(a))),
    svd: () => scope(() => linalg.svd(a)[1]),
    eigh: () => scope(() => linalg.eigh(a)[0]),
    inv: () => linalg.inv(a),
    sort: () => scope(() => a.sort()[0]),
    addChain: () => chain(a, steps, (x) => x.add(b)),
  };
  return calls[operation];
}

export default async function start(threads: number, device: Device): Promise<Library<Tensor>> {
  await init({ device, threads });
  return {
    upload: ({ values, shape }) => tensor(values, { shape }),
    force: (x) => x.ready(),
    read: async (x) => (await x.data()) as Float32Array,
    free: (x) => x.dispose(),
    prepare,
  };
}
