// distilgpt2, with a cache of keys and values, so that each new token is only run through the model once.

import { dispose, io, nn, scope, type Tensor, tensor, zeros } from 'tenrec';

const F = nn.functional;

export const DISTILGPT2 = 'distilbert/distilgpt2';
export const END_OF_TEXT = 50256;
const [VOCABULARY, POSITIONS, WIDTH, HEADS, LAYERS] = [50257, 1024, 768, 12, 6];

class Attention extends nn.Module {
  c_attn = new nn.Linear(WIDTH, 3 * WIDTH);
  c_proj = new nn.Linear(WIDTH, WIDTH);

  /** `cache` has shape `[2, heads, positions, width / heads]`, and is filled up to `start`. */
  forward(x: Tensor, cache: Tensor, start: number): Tensor {
    const projected = this.c_attn.forward(x).view([x.length, 3, HEADS, -1]).permute([1, 2, 0, 3]);
    cache.narrow(2, start, x.length).copy_(projected.get('1:'));
    const seen = cache.narrow(2, 0, start + x.length);
    // The prompt comes at once. After it, the one new token may see every key.
    const attended = F.scaledDotProductAttention(projected.get(0), seen.get(0), seen.get(1), {
      isCausal: start === 0,
    });
    return this.c_proj.forward(attended.transpose(0, 1).reshape(x.shape));
  }
}

class Mlp extends nn.Module {
  c_fc = new nn.Linear(WIDTH, 4 * WIDTH);
  c_proj = new nn.Linear(4 * WIDTH, WIDTH);

  forward(x: Tensor): Tensor {
    return this.c_proj.forward(F.gelu(this.c_fc.forward(x), 'tanh'));
  }
}

class Block extends nn.Module {
  ln_1 = new nn.LayerNorm(WIDTH);
  attn = new Attention();
  ln_2 = new nn.LayerNorm(WIDTH);
  mlp = new Mlp();

  forward(x: Tensor, cache: Tensor, start: number): Tensor {
    const attended = x.add(this.attn.forward(this.ln_1.forward(x), cache, start));
    return attended.add(this.mlp.forward(this.ln_2.forward(attended)));
  }
}

export class Gpt2 extends nn.Module {
  wte = new nn.Embedding(VOCABULARY, WIDTH);
  wpe = new nn.Embedding(POSITIONS, WIDTH);
  h = Array.from({ length: LAYERS }, () => new Block());
  ln_f = new nn.LayerNorm(WIDTH);
  lm_head = Object.assign(new nn.Linear(WIDTH, VOCABULARY, false), { weight: this.wte.weight });

  /** The model with its published weights, ready for inference. */
  static async load(source: io.Source): Promise<Gpt2> {
    const [model, weights] = [new Gpt2(), await io.loadSafetensors(source)];
    // The file also holds causal masks, and has each linear layer's weight as inputs by outputs.
    const learnt = Object.entries(weights).filter(([name]) => !name.endsWith('.attn.bias'));
    scope(() => {
      const entries = learnt.map(([name, weight]) => [
        name.replace('transformer.', ''),
        /\.c_\w+\.weight/.test(name) ? weight.T : weight,
      ]);
      model.loadStateDict(Object.fromEntries(entries));
    });
    dispose(weights);
    return model.eval().requiresGrad_(false);
  }

  /** Room for the keys and values of so many positions. */
  newCache(positions: number): Tensor[] {
    if (positions > POSITIONS)
      throw new RangeError(`the model has ${POSITIONS} positions, and ${positions} are needed`);
    return this.h.map(() => zeros([2, HEADS, positions, WIDTH / HEADS]));
  }

  /** The logits of the token after `ids`, which follow the `start` positions that are in the cache. */
  forward(ids: number[], cache: Tensor[], start: number): Tensor {
    return scope(() => {
      const embedded = this.wte
        .forward(tensor(ids, { dtype: 'int32' }))
        .add(this.wpe.weight.narrow(0, start, ids.length));
      const hidden = this.h.reduce(
        (x, block, layer) => block.forward(x, cache[layer] as Tensor, start),
        embedded,
      );
      return this.lm_head.forward(this.ln_f.forward(hidden.get(-1)));
    });
  }

  /** The likeliest token each time. */
  async *generate(prompt: number[], count: number): AsyncGenerator<number> {
    const cache = this.newCache(prompt.length + count);
    try {
      for (let [ids, start] = [prompt, 0]; start + ids.length < prompt.length + count;) {
        const best = scope(() => this.forward(ids, cache, start).argmax());
        const token = await best.item();
        best.dispose();
        yield token;
        [ids, start] = [[token], start + ids.length];
      }
    } finally {
      dispose(cache);
    }
  }
}
