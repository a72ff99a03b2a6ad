import { Gpt2 } from '../../../examples/models/gpt2.ts';
import { MiniLM } from '../../../examples/models/minilm.ts';
import { ResNet18 } from '../../../examples/models/resnet.ts';
import {
  cat,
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
import type { Row } from '../../rows.ts';
import { type Call, chain, type Library, modelUrl } from '../library.ts';
import { HEADS, type Layers, layersOf, NETWORKS, type Network } from '../networks.ts';

const F = nn.functional;

function gelu(x: Tensor): Tensor {
  return x.mul(x).mul(x).mul(0.044715).add(x).mul(0.79788456).tanh().add(1).mul(x).mul(0.5);
}

const layers: Layers<Tensor> = {
  linear: (x, layer, relu) => (relu ? F.linear(x, ...layer).relu() : F.linear(x, ...layer)),
  convPool: (x, [weight, bias]) => F.maxPool2d(F.conv2d(x, weight, { bias, padding: 1 }).relu(), 2) as Tensor,
  flatten: (x) => x.flatten(1),
  layerNorm: (x, layer) => F.layerNorm(x, layer[0].shape, ...layer),
  attention(query, key, value) {
    const heads = (x: Tensor) => x.view([x.size(0), x.size(1), HEADS, -1]).transpose(1, 2);
    return F.scaledDotProductAttention(heads(query), heads(key), heads(value)).transpose(1, 2).flatten(2);
  },
  gelu: (x) => F.gelu(x, 'tanh'),
  add: (a, b) => a.add(b),
  again: (x) => x,
};

function train(network: Network, [x, classes, ...parameters]: Tensor[]): Call<Tensor> {
  const labels = classes.long();
  const optimizer = new optim.Adam(
    parameters.map((parameter) => parameter.requiresGrad_()),
    { lr: 1e-3 },
  );
  return () =>
    scope(() => {
      optimizer.zeroGrad();
      const logits = network(layers, x, layersOf(parameters));
      const loss = F.crossEntropy(logits.ndim > 2 ? logits.flatten(0, 1) : logits, labels);
      loss.backward();
      optimizer.step();
      return loss;
    });
}

async function infer(operation: string, url: string, inputs: Tensor[]): Promise<Call<Tensor>> {
  const calling = (model: nn.Module, call: () => Tensor) =>
    Object.assign(call, { dispose: () => model.dispose() });
  const [first] = inputs;
  if (operation === 'minilm') {
    const [model, ids, mask] = [await MiniLM.load(url), first.long(), first.ge(0)];
    return calling(model, () => model.forward(ids, mask));
  }
  if (operation === 'resnet') {
    const model = await ResNet18.load(url);
    return calling(model, () => model.forward(first));
  }
  const [model, earlier] = [await Gpt2.load(url), first.size(2)];
  const cache = (operation === 'gpt2Int8' ? nn.quantize(model) : model).newCache(earlier + 1);
  for (const [index, layer] of cache.entries())
    scope(() => void layer.narrow(2, 0, earlier).copy_(cat(inputs.slice(2 * index, 2 * index + 2))));
  return calling(model, () => model.forward([100], cache, earlier));
}

async function prepare(
  { operation, steps = 1, model }: Row,
  inputs: Tensor[],
): Promise<Call<Tensor> | undefined> {
  if (model !== undefined) return infer(operation, modelUrl(`${model}/model.safetensors`), inputs);
  const network = NETWORKS[operation];
  if (network) return train(network, inputs);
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
    layerNorm: () => F.layerNorm(a, b.shape, b, c),
    sumTransposed: () => scope(() => a.T.sum(1)),
    sumIntegers: () => a.sum(1, { dtype: 'int32' }),
    maxHalves: () => a.amax(1),
    castTransposed: () => scope(() => a.T.int()),
    castIntegers: () => a.float(),
    castHalves: () => a.float(),
    copyTransposed: () => scope(() => a.T.contiguous()),
    catIntegers: () => cat([a, b], 1),
    copyHalves: () => scope(() => a.T.contiguous()),
    conv2d: () => F.conv2d(a, b, { padding: 1 }),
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
    upload: ({ values, shape, dtype }) => tensor(values, { shape, dtype }),
    force: (x) => x.ready(),
    read: async (x) => (await x.data()) as Float32Array,
    free: (x) => x.dispose(),
    prepare,
  };
}
