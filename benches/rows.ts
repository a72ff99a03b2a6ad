// What is measured, for both hosts. A new row of an existing operation is one line here; a new
// operation also takes an entry in each library's adapter, and a library without one shows a dash.

/** A float32 input: uniform in `centre` ± `scale` (0 ± 1 by default), or whole numbers below `classes`. */
export interface InputSpec {
  shape: number[];
  centre?: number;
  scale?: number;
  classes?: number;
}

export interface Row {
  name: string;
  operation: string;
  inputs: InputSpec[];
  /** How many times one call repeats its step. Warm times are reported per step. */
  steps: number;
}

// `eigh` takes the input plus its transpose, and `inv` the input plus 5 times the identity, both made beforehand.
// `svd` and `eigh` compute their vectors too, and are compared by their values.

const FOUR_M = 2 ** 22;

/** The batch, its labels, and each layer's weight (outputs × inputs) and bias. */
const MLP: InputSpec[] = [
  { shape: [128, 784] },
  { shape: [128], classes: 10 },
  { shape: [256, 784], scale: 784 ** -0.5 },
  { shape: [256], scale: 784 ** -0.5 },
  { shape: [10, 256], scale: 256 ** -0.5 },
  { shape: [10], scale: 256 ** -0.5 },
];

function row(name: string, operation: string, ...shapes: number[][]): Row {
  return { name, operation, inputs: shapes.map((shape) => ({ shape })), steps: 1 };
}

export const rows: Row[] = [
  ...[64, 256, 1024].map((n) => row(`matmul ${n}³`, 'matmul', [n, n], [n, n])),
  row('matmul 300×500 @ (700×500)ᵀ', 'matmulTransposed', [300, 500], [700, 500]),
  row('matmul 1×4096 @ 4096×4096', 'matmul', [1, 4096], [4096, 4096]),
  row('gelu as nine operations, 4M', 'gelu', [FOUR_M]),
  row('add, 4M', 'add', [FOUR_M], [FOUR_M]),
  row('sum, 4M', 'sum', [FOUR_M]),
  row('sum over dimension 0, 2048²', 'sumDim0', [2048, 2048]),
  row('softmax, 1024²', 'softmax', [1024, 1024]),
  row('layer norm, 1024²', 'layerNorm', [1024, 1024], [1024], [1024]),
  row('conv2d 1×64×56×56, 64 filters 3×3', 'conv2d', [1, 64, 56, 56], [64, 64, 3, 3]),
  row('complex FFT, 64×4096', 'fft', [64, 4096, 2]),
  row('SVD 128²', 'svd', [128, 128]),
  row('eigh 128²', 'eigh', [128, 128]),
  row('SVD of 1,000 4×4', 'svd', [1000, 4, 4]),
  row('eigh of 1,000 4×4', 'eigh', [1000, 4, 4]),
  row('inverse of 1,000 4×4', 'inv', [1000, 4, 4]),
  row('sort, 1M', 'sort', [2 ** 20]),
  { ...row('add of 16, in a chain of 1,000', 'addChain', [16], [16]), steps: 1000 },
  row('add of 16, forced at every call', 'add', [16], [16]),
  { ...row('Adam step, MLP 784-256-10, batch 128', 'adam'), inputs: MLP },
  { ...row('MiniLM, 128 tokens', 'minilm'), inputs: [{ shape: [1, 128], classes: 30522 }] },
  row('distilgpt2, the 101st token', 'gpt2'),
  row('distilgpt2 in int8, the 101st token', 'gpt2Int8'),
];
