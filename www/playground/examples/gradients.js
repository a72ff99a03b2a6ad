import { autograd, init, linspace } from 'tenrec';

await init();
const x = linspace(-4, 4, 400, { requiresGrad: true });

// A gradient is a tensor like any other, so it has a gradient too.
const derivative = (y) => autograd.grad(y.sum(), x, { createGraph: true })[0];

const tanh = x.tanh();
const first = derivative(tanh);
const second = derivative(first);
const third = derivative(second);

await plot({ tanh, first, second, third }, { x, title: 'tanh and its derivatives' });
