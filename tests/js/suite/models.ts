// The example models against PyTorch's outputs. Each body takes the address of the model's weights.

import { init, io, nn, tensor } from 'tenrec';
import { Gpt2 } from '../../../examples/models/gpt2.ts';
import { MiniLM } from '../../../examples/models/minilm.ts';
import { preprocess, ResNet18, SIDE } from '../../../examples/models/resnet.ts';
import { cost, ok, range, same, warmCost } from './support.ts';

const TOLERANCE = 1e-3;

async function error(actual, expected) {
  same(actual.shape, expected.shape);
  const worst = await actual.sub(expected).abs().max().item();
  ok(worst <= TOLERANCE, `an output is off by ${worst}`);
  return worst;
}

async function all(tokens) {
  const list = [];
  for await (const token of tokens) list.push(token);
  return list;
}

const models = {
  async minilm(weights, { ids, mask, hidden, embeddings }) {
    const model = await MiniLM.load(weights);
    const sentences = (await ids.toArray()).map((row) => row.filter((id) => id !== 0));
    const figures = {
      hidden: await error(model.forward(ids, mask).get(0), hidden),
      embeddings: await error(model.embed(sentences), embeddings),
      warm: await warmCost(() => model.forward(ids, mask)),
      int8Cosine: await nn.quantize(model).embed(sentences).mul(embeddings).sum(1).min().item(),
    };
    const few = figures.warm.kernels <= 70 && figures.warm.submits <= 2;
    ok(figures.int8Cosine >= 0.99 && (few || ids.device === 'cpu'), JSON.stringify(figures));
    return figures;
  },

  async resnet(weights, { logits }) {
    const shade = (y, x, channel) =>
      Math.floor(((x - 90) ** 2 + (y - 120) ** 2 + 37 * channel * x) / 23) % 256;
    const pixels = tensor(
      range(SIDE, (y) => range(SIDE, (x) => range(3, (channel) => shade(y, x, channel)))),
    );
    return { logits: await error((await ResNet18.load(weights)).forward(preprocess(pixels)), logits) };
  },

  async gpt2(weights, expected) {
    const [model, prompt, tokens] = [
      await Gpt2.load(weights),
      await expected.prompt.toArray(),
      await expected.tokens.toArray(),
    ];
    const stream = model.generate(prompt, tokens.length);
    const made = [(await stream.next()).value, (await stream.next()).value, (await stream.next()).value];
    const warm = await cost(async () => made.push(...(await all(stream))));
    same([made, warm.compiles], [tokens, 0]);

    // The first logits come from the prompt alone, and the last from one token and the cache.
    const [ids, cache] = [[...prompt, ...tokens].slice(0, -1), model.newCache(64)];
    const first = await error(model.forward(prompt, cache, 0).get('::25'), expected.logits.get(0));
    model.forward(ids.slice(0, -1), cache, 0);
    const last = await error(
      model.forward(ids.slice(-1), cache, ids.length - 1).get('::25'),
      expected.logits.get(1),
    );
    return { first, last, kernelsPerToken: warm.kernels / (tokens.length - 3) };
  },
};

export async function checkModel(name, device, weights) {
  await init({ device });
  const outputs = await io.loadSafetensors(
    new URL('../../fixtures/networks/models.safetensors', import.meta.url),
  );
  const own = Object.entries(outputs).filter(([key]) => key.startsWith(`${name}.`));
  return models[name](weights, Object.fromEntries(own.map(([key, value]) => [key.split('.')[1], value])));
}
