import { init, nn, optim, scope, type Tensor, tensor } from '../../../pkg/index.js';
import type { Row } from '../../rows.js';
import { type Call, chain, type Library } from '../library.js';

const { crossEntropy, linear, relu } = nn.functional;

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

function prepare({ operation, steps }: Row, inputs: Tensor[]): Call<Tensor> | undefined {
  if (operation === 'adam') return adam(inputs);
  const [a, b] = inputs;
  const calls: Record<string, Call<Tensor>> = {
    matmul: () => a.matmul(b),
    matmulTransposed: () => scope(() => a.matmul(b.T)),
    gelu: () => scope(() => gelu(a)),
    add: () => a.add(b),
    sum: () => a.sum(),
    sumDim0: () => a.sum(0),
    softmax: () => a.softmax(-1),
    sort: () => scope(() => a.sort()[0]),
    addChain: () => chain(a, steps, (x) => x.add(b)),
  };
  return calls[operation];
}

export default async function start(threads: number): Promise<Library<Tensor>> {
  await init({ device: 'cpu', threads });
  return {
    upload: ({ values, shape }) => tensor(values, { shape }),
    force: (x) => x.ready(),
    read: async (x) => (await x.data()) as Float32Array,
    free: (x) => x.dispose(),
    prepare,
  };
}
