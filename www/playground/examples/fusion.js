import { init, linspace, stats } from 'tenrec';

await init();
const x = linspace(-4, 4, 100_000);
await x.ready();
const before = stats().kernels;

// GELU, written out as nine operations. None of them runs yet.
const inner = x.mul(x).mul(x).mul(0.044715).add(x).mul(0.79788456);
const y = inner.tanh().add(1).mul(x).mul(0.5);

// Asking for the result runs them all in one pass over memory.
await y.ready();
console.log('Nine operations ran as', stats().kernels - before, 'kernel.');
console.log('On the GPU, open a "map" below to read its shader.');

await plot(y, { x, title: 'GELU' });
