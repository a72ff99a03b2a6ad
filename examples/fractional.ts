// Finds the order of a fractional derivative by gradient descent.
//
// In the frequency domain a derivative of order α multiplies by (iω)^α, which is smooth in α. The target is
// the exact derivative of a sum of sines: that of sin(ωt) is ω^α sin(ωt + απ/2).
//
// node examples/fractional.ts

import { arange, fft, init, optim, polar, type Tensor, tensor } from 'tenrec';

/** Any length will do, and this one is prime. */
const SAMPLES = 251;
const TRUE_ORDER = 0.63;
const STEPS = 150;
const WAVES = [
  { frequency: 1, amplitude: 1 },
  { frequency: 3, amplitude: 0.5 },
  { frequency: 7, amplitude: 0.2 },
];

/** The exact derivative of the signal over one period. That of order 0 is the signal. */
function exact(order: number): Tensor {
  const time = arange(SAMPLES).mul((2 * Math.PI) / SAMPLES);
  const waves = WAVES.map(({ frequency, amplitude }) => {
    const phase = time.mul(frequency).add((order * Math.PI) / 2);
    return phase.sin().mul(amplitude * frequency ** order);
  });
  return waves.reduce((sum, wave) => sum.add(wave));
}

/** The derivative of a signal whose period is 2π. */
function derivative(signal: Tensor, order: Tensor): Tensor {
  const factors = polar(fft.rfftfreq(SAMPLES, 1 / SAMPLES).pow(order), order.mul(Math.PI / 2));
  return fft.irfft(fft.rfft(signal).mul(factors), SAMPLES);
}

await init();
const [signal, target] = [exact(0), exact(TRUE_ORDER)];
const order = tensor(1, { requiresGrad: true });
const adam = new optim.Adam([order], { lr: 0.05, betas: [0.7, 0.9] });
const scheduler = new optim.lrScheduler.CosineAnnealingLR(adam, STEPS);
for (let step = 0; step < STEPS; step++) {
  adam.zeroGrad();
  const loss = derivative(signal, order).sub(target).square().mean();
  loss.backward();
  adam.step();
  scheduler.step();
  if (step % 25 === 0)
    console.log(
      `step ${step}: order ${(await order.item()).toFixed(5)}, loss ${(await loss.item()).toExponential(2)}`,
    );
}
const found = await order.item();
console.log(`On the ${order.device}, the order is ${found.toFixed(5)}. The true one is ${TRUE_ORDER}.`);
if (!(Math.abs(found - TRUE_ORDER) < 1e-3)) throw new Error('the fit missed');
