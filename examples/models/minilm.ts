// all-MiniLM-L6-v2: a BERT encoder whose mean output is a sentence's embedding.

import { io, nn, scope, type Tensor, tensor } from 'tenrec';

const F = nn.functional;

export const MINILM = 'sentence-transformers/all-MiniLM-L6-v2';
/** The most tokens of a sentence that the model was tuned to use. */
const MOST_TOKENS = 256;
const [VOCABULARY, POSITIONS, WIDTH, INNER, HEADS, LAYERS, EPS] = [30522, 512, 384, 1536, 12, 6, 1e-12];

/** A sentence that is too long loses its end, but for the token that closes it. */
export const shortened = (ids: number[]) =>
  ids.filter((_, at) => at < MOST_TOKENS - 1 || at === ids.length - 1);

/** A module that only holds others, to give them the names that they have in the file. */
const group = <T extends object>(members: T) => Object.assign(new nn.Module(), members);

class Embeddings extends nn.Module {
  word_embeddings = new nn.Embedding(VOCABULARY, WIDTH);
  position_embeddings = new nn.Embedding(POSITIONS, WIDTH);
  token_type_embeddings = new nn.Embedding(2, WIDTH);
  LayerNorm = new nn.LayerNorm(WIDTH, EPS);

  forward(ids: Tensor): Tensor {
    const positions = this.position_embeddings.weight.narrow(0, 0, ids.size(1));
    const words = this.word_embeddings.forward(ids).add(this.token_type_embeddings.weight.get(0));
    return this.LayerNorm.forward(words.add(positions));
  }
}

class Output extends nn.Module {
  dense: nn.Linear;
  LayerNorm = new nn.LayerNorm(WIDTH, EPS);

  constructor(inputs: number) {
    super();
    this.dense = new nn.Linear(inputs, WIDTH);
  }

  forward(x: Tensor, residual: Tensor): Tensor {
    return this.LayerNorm.forward(this.dense.forward(x).add(residual));
  }
}

class SelfAttention extends nn.Module {
  query = new nn.Linear(WIDTH, WIDTH);
  key = new nn.Linear(WIDTH, WIDTH);
  value = new nn.Linear(WIDTH, WIDTH);

  forward(x: Tensor, mask: Tensor): Tensor {
    const heads = (layer: nn.Linear) =>
      layer
        .forward(x)
        .view([x.size(0), x.size(1), HEADS, -1])
        .transpose(1, 2);
    const attended = F.scaledDotProductAttention(heads(this.query), heads(this.key), heads(this.value), mask);
    return attended.transpose(1, 2).reshape(x.shape);
  }
}

class Block extends nn.Module {
  attention = group({ self: new SelfAttention(), output: new Output(WIDTH) });
  intermediate = group({ dense: new nn.Linear(WIDTH, INNER) });
  output = new Output(INNER);

  forward(x: Tensor, mask: Tensor): Tensor {
    const attended = this.attention.output.forward(this.attention.self.forward(x, mask), x);
    return this.output.forward(F.gelu(this.intermediate.dense.forward(attended)), attended);
  }
}

export class MiniLM extends nn.Module {
  embeddings = new Embeddings();
  encoder = group({ layer: Array.from({ length: LAYERS }, () => new Block()) });

  /** The model with its published weights, ready for inference. */
  static async load(source: io.Source): Promise<MiniLM> {
    const weights = Object.entries(await io.loadSafetensors(source));
    const model = new MiniLM();
    model.loadStateDict(Object.fromEntries(weights.filter(([name]) => !/^pooler|position_ids$/.test(name))));
    for (const [, weight] of weights) weight.dispose();
    return model.eval().requiresGrad_(false);
  }

  /** A vector for each token. `mask` is true for those that are not padding. */
  forward(ids: Tensor, mask: Tensor): Tensor {
    return scope(() => {
      const keys = mask.get(':', null, null);
      return this.encoder.layer.reduce(
        (x, block) => scope(() => block.forward(x, keys)),
        this.embeddings.forward(ids),
      );
    });
  }

  /** A vector of length one for each list of token ids. */
  embed(sentences: number[][]): Tensor {
    return scope(() => {
      const length = Math.max(...sentences.map((ids) => ids.length));
      const padded = sentences.map((ids) => Array.from({ length }, (_, at) => ids[at] ?? -1));
      const ids = tensor(
        padded.map((row) => row.map((id) => Math.max(id, 0))),
        { dtype: 'int32' },
      );
      const mask = tensor(padded.map((row) => row.map((id) => id >= 0)));
      return F.normalize(this.forward(ids, mask).mul(mask.unsqueeze(-1)).sum(1));
    });
  }
}
