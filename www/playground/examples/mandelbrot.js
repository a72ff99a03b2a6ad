import { complex, init, linspace, stack, where, zeros, zerosLike } from 'tenrec';

await init();
const c = complex(linspace(-2.3, 1, 480), linspace(-1.1, 1.1, 320).unsqueeze(1));
let z = zerosLike(c);
let steps = zeros(c.shape);

// Complex arithmetic fuses too, several rounds to a kernel.
for (let round = 0; round < 40; round++) {
  const inside = z.abs().lt(2);
  z = where(inside, z.mul(z).add(c), z);
  steps = steps.add(inside);
}

const glow = steps.div(40).mul(steps.lt(40));
await show(stack([glow.pow(0.6), glow, glow.pow(3)], 2), 'The Mandelbrot set');
