import { arange, init, linalg, linspace, tensor } from 'tenrec';

await init();

// Shapes, views and broadcasting are PyTorch's.
const x = arange(12).view([3, 4]);
console.log('x', x);
console.log('x[1:, ::-1]', x.get('1:', '::-1'));

// So is linear algebra, on either device.
const a = tensor([[4, 1], [2, 3]]);
console.log('a⁻¹ b =', linalg.solve(a, tensor([6, 8])));

// Only reading a value is asynchronous.
console.log('the sum is', await x.sum().item());

const t = linspace(0, 12, 300);
const wave = t.mul(3).sin().mul(t.div(-4).exp());
await plot(wave, { x: t, title: 'A damped wave' });
