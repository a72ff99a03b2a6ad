// The work that the GPU lane does, by its own counts. Each test returns its figures, for the report.

import { nn, ones, optim, randint, randn, tensor, zeros } from 'tenrec';
import { cost, near, ok, range, same, warmCost } from './support.ts';

const { conv2d, crossEntropy, linear } = nn.functional;

function geluCost(length, cubic) {
  const values = range(length, (index) => (index % 61) / 10 - 3);
  const scale = Math.sqrt(2 / Math.PI);
  const x = tensor(values);
  const expected = values.map((v) => 0.5 * v * (1 + Math.tanh(scale * (v + cubic * v ** 3))));
  return cost(() =>
    near(x.mul(x).mul(x).mul(cubic).add(x).mul(scale).tanh().add(1).mul(x).mul(0.5), expected),
  );
}

export const fusion = {
  async 'GELU in nine operations is one kernel, which new sizes and scalars reuse'() {
    same((await geluCost(4096, 0.044715)).kernels, 1);
    let compiles = 0;
    for (const round of range(50))
      compiles += (await geluCost(3 + 37 * round ** 2, 0.01 + round / 999)).compiles;
    ok(compiles <= 2, `${compiles} compiles`);
    return { compiles };
  },

  async 'a bias and an activation run inside the product'() {
    const [matrix, image, filters] = [ones([36, 36]), ones([1, 4, 6, 6]), ones([36, 4, 3, 3])];
    const bias = tensor(range(36, (index) => (index % 2 ? 1 : -40)));
    for (const [layer, run] of [
      [() => linear(matrix, matrix, bias).relu(), 1],
      [() => conv2d(image, filters, bias).relu(), 16],
    ]) {
      same((await warmCost(layer)).kernels, 1);
      const y = layer().flatten();
      await near(
        y,
        range(y.shape[0], (index) => 37 * (Math.floor(index / run) % 2)),
      );
    }
  },

  async 'an optimiser step is one kernel a parameter'() {
    for (const [Optimizer, options] of [
      [optim.SGD, { momentum: 0.9 }],
      [optim.Adam, {}],
      [optim.AdamW, {}],
      [optim.RMSprop, {}],
    ]) {
      const parameters = [[40, 30], [40], [3]].map((shape) => randn(shape, { requiresGrad: true }));
      for (const parameter of parameters) {
        parameter.grad = randn(parameter.shape);
        await parameter.grad.ready();
      }
      const optimizer = new Optimizer(parameters, options);
      const warm = await warmCost(() => void optimizer.step());
      same([Optimizer.name, warm.kernels], [Optimizer.name, 3]);
    }
  },

  async 'a training step is at most 30 kernels and 2 submits, and makes no shader or buffer once warm'() {
    const layer = (inputs, outputs) =>
      [randn([outputs, inputs]).mul(0.03), zeros([outputs])].map((x) => x.requiresGrad_());
    const [hidden, output] = [layer(784, 256), layer(256, 10)];
    const [images, labels] = [randn([128, 784]), randint(10, [128])];
    const adam = new optim.Adam([...hidden, ...output]);
    const step = () => {
      adam.lr *= 0.9;
      adam.zeroGrad();
      const loss = crossEntropy(linear(linear(images, ...hidden).relu(), ...output), labels);
      loss.backward();
      adam.step();
      return loss;
    };
    const first = await step().item();
    const warm = await warmCost(step);
    ok(warm.kernels <= 30 && warm.submits <= 2, JSON.stringify(warm));
    ok((await step().item()) < first, 'the loss did not fall');
    return warm;
  },
};
