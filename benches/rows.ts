// What is measured, for both hosts. A new row of an existing operation is one line here; a new
// operation also takes an entry in each library's adapter, and a library without one shows a dash.

/** An input: uniform in `centre` ± `scale` (0 ± 1 by default), or whole numbers below `classes`. */
export interface InputSpec {
  shape: number[];
  centre?: number;
  scale?: number;
  classes?: number;
  /** What its float32 values are converted to beforehand. */
  dtype?: 'int32' | 'float16';
}

/** What no library can avoid: so many multiply-adds, or reading and writing so many bytes. */
export type Work = { multiplyAdds: number } | { read: number; written: number };

export interface Row {
  name: string;
  operation: string;
  inputs: InputSpec[];
  /** How many times one call repeats its step. Warm times are reported per step. */
  steps?: number;
  /** The repository of the published weights that it runs. */
  model?: string;
  /** Given where the hardware's limit is within reach. */
  work?: Work;
}

/** Gives the size to use in place of a listed one. */
export type Resize = (listed: number) => number;

const FOUR_M = 2 ** 22;
const count = (shape: number[]) => shape.reduce((a, b) => a * b, 1);

function row(name: string, operation: string, ...shapes: number[][]): Row {
  return { name, operation, inputs: shapes.map((shape) => ({ shape })) };
}

function products(size: Resize): Row[] {
  const product = (name: string, operation: string, listed: number[]): Row => {
    const [m = 1, k = 1, n = 1] = listed.map((side) => (side > 1 ? size(side) : 1));
    const work = m > 1 ? { multiplyAdds: m * k * n } : { read: 4 * k * n, written: 0 };
    return { ...row(name, operation, [m, k], operation === 'matmul' ? [k, n] : [n, k]), work };
  };
  return [
    ...[64, 256, 1024].map((n) => product(`matmul ${n}³`, 'matmul', [n, n, n])),
    product('matmul 300×500 @ (700×500)ᵀ', 'matmulTransposed', [300, 500, 700]),
    product('matmul 1×4096 @ 4096×4096', 'matmul', [1, 4096, 4096]),
  ];
}

/** The rows that pass over memory once. `reads` and `writes` are the bytes for each element of an input. */
function passes(size: Resize): Row[] {
  const pass = (name: string, operation: string, inputs: InputSpec[], reads: number, writes = 0): Row => {
    const elements = count(inputs[0]?.shape ?? []);
    return { name, operation, inputs, work: { read: reads * elements, written: writes * elements } };
  };
  const [long, square] = [{ shape: [size(FOUR_M)] }, { shape: [size(2048), size(2048)], scale: 1000 }];
  const integers: InputSpec = { shape: square.shape, classes: 1000, dtype: 'int32' };
  const halves: InputSpec = { ...square, dtype: 'float16' };
  const [lines, width] = [size(1024), size(1024)];
  return [
    row('gelu as nine operations, 4M', 'gelu', long.shape),
    pass('add, 4M', 'add', [long, long], 8, 4),
    pass('sum, 4M', 'sum', [long], 4),
    pass('sum over dimension 0, 2048²', 'sumDim0', [square], 4),
    row('softmax, 1024²', 'softmax', [lines, width]),
    row('layer norm, 1024²', 'layerNorm', [lines, width], [width], [width]),
    pass('row sums, transposed 2048²', 'sumTransposed', [square], 4),
    pass('row sums, int32 2048²', 'sumIntegers', [integers], 4),
    pass('row maxima, float16 2048²', 'maxHalves', [halves], 2),
    pass('cast to int32, transposed 2048²', 'castTransposed', [square], 4, 4),
    pass('cast to float32, int32 2048²', 'castIntegers', [integers], 4, 4),
    pass('cast to float32, float16 2048²', 'castHalves', [halves], 2, 4),
    pass('copy, transposed 2048²', 'copyTransposed', [square], 4, 4),
    pass('cat, two int32 2048²', 'catIntegers', [integers, integers], 8, 8),
    pass('copy, transposed float16 2048²', 'copyHalves', [halves], 2, 2),
  ];
}

// `eigh` takes the input plus its transpose, and `inv` the input plus 5 times the identity, both made beforehand.
// `svd` and `eigh` compute their vectors too, and are compared by their values.
function routines(size: Resize): Row[] {
  const [channels, side, order, tiny, few] = [size(64), size(56), size(128), Math.max(2, size(4)), size(16)];
  const batch = [size(1000), tiny, tiny];
  return [
    row('conv2d 1×64×56×56, 64 filters 3×3', 'conv2d', [1, channels, side, side], [size(64), channels, 3, 3]),
    row('complex FFT, 64×4096', 'fft', [size(64), size(4096), 2]),
    row('SVD 128²', 'svd', [order, order]),
    row('eigh 128²', 'eigh', [order, order]),
    row('SVD of 1,000 4×4', 'svd', batch),
    row('eigh of 1,000 4×4', 'eigh', batch),
    row('inverse of 1,000 4×4', 'inv', batch),
    row('sort, 1M', 'sort', [size(2 ** 20)]),
    { ...row('add of 16, in a chain of 1,000', 'addChain', [few], [few]), steps: 1000 },
    row('add of 16, forced at every call', 'add', [few], [few]),
  ];
}

/** A layer's weight, with its outputs first, and its bias. */
function layer(outputs: number, ...inputs: number[]): InputSpec[] {
  const scale = count(inputs) ** -0.5;
  return [
    { shape: [outputs, ...inputs], scale },
    { shape: [outputs], scale },
  ];
}

/** A step of Adam on a network's cross-entropy. The inputs are a batch, its labels, and the parameters in order. */
function training(size: Resize): Row[] {
  const step = (
    name: string,
    operation: string,
    shape: number[],
    labels: number,
    layers: InputSpec[][],
  ): Row => {
    const classes = layers.at(-1)?.[0]?.shape[0];
    return { name, operation, inputs: [{ shape }, { shape: [labels], classes }, ...layers.flat()] };
  };
  const [batch, inputs, hidden] = [size(128), size(784), size(256)];
  const [images, side, first, second] = [size(64), 4 * size(7), size(16), size(32)];
  const [texts, tokens, width] = [size(8), size(64), 4 * size(64)];
  const norm = [
    { shape: [width], centre: 1, scale: 0.1 },
    { shape: [width], scale: 0.1 },
  ];
  const square = layer(width, width);
  return [
    step('Adam step, MLP 784-256-10, batch 128', 'mlp', [batch, inputs], batch, [
      layer(hidden, inputs),
      layer(10, hidden),
    ]),
    step('Adam step, CNN 16-32 on 28², batch 64', 'cnn', [images, 1, side, side], images, [
      layer(first, 1, 3, 3),
      layer(second, first, 3, 3),
      layer(10, second * (side / 4) ** 2),
    ]),
    step(
      'Adam step, transformer block of 256, 8×64 tokens',
      'block',
      [texts, tokens, width],
      texts * tokens,
      [
        ...[norm, square, square, square, square],
        ...[norm, layer(4 * width, width), layer(width, 4 * width)],
      ],
    ),
  ];
}

/** distilgpt2's inputs are each layer's keys and values for the earlier tokens. The next token is number 100. */
function models(size: Resize): Row[] {
  const [side, cache] = [size(224), Array(12).fill([1, 12, size(100), 64])];
  const gpt2 = { model: 'distilbert/distilgpt2' };
  return [
    {
      name: 'MiniLM, 128 tokens',
      operation: 'minilm',
      inputs: [{ shape: [1, size(128)], classes: 30522 }],
      model: 'sentence-transformers/all-MiniLM-L6-v2',
    },
    { ...row('ResNet-18, one image of 224²', 'resnet', [1, 3, side, side]), model: 'timm/resnet18.a1_in1k' },
    // Each token reads all 81 million weights.
    {
      ...row('distilgpt2, the 101st token', 'gpt2', ...cache),
      ...gpt2,
      work: { read: 4 * 81.1e6, written: 0 },
    },
    { ...row('distilgpt2 in int8, the 101st token', 'gpt2Int8', ...cache), ...gpt2 },
  ];
}

/** The rows, which keep their names at other sizes. */
export function makeRows(size: Resize = (listed) => listed): Row[] {
  return [products, passes, routines, training, models].flatMap((group) => group(size));
}
