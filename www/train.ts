// A 784-256-10 network learns to read digits, on the default device.

import { manualSeed, nn, noGrad, optim, randn, randperm, type Tensor, zeros } from 'tenrec';
import { CLASSES, PIXELS } from './digits.js';

const { crossEntropy, linear } = nn.functional;

const HIDDEN = 256;
const BATCH = 128;
const EPOCHS = 3;
const LEARNING_RATE = 0.015;
/** A short memory suits so short a run. */
const BETAS = [0.7, 0.95] as const;

export interface Digits {
  images: Tensor;
  labels: Tensor;
}

export type Progress =
  | { type: 'step'; step: number; steps: number; loss: number }
  | { type: 'test'; accuracy: number; guesses: number[] };

function layer(inputs: number, outputs: number): [weight: Tensor, bias: Tensor] {
  const weight = randn([outputs, inputs]).div(Math.sqrt(inputs));
  return [weight.requiresGrad_(), zeros([outputs], { requiresGrad: true })];
}

export async function* train(training: Digits, heldOut: Digits): AsyncGenerator<Progress> {
  manualSeed(1);
  const hidden = layer(PIXELS, HIDDEN);
  const output = layer(HIDDEN, CLASSES);
  const mean = training.images.mean(0);
  const model = (images: Tensor) => linear(linear(images.sub(mean), ...hidden).relu(), ...output);
  const adam = new optim.Adam([...hidden, ...output], { betas: BETAS });

  const batches = Math.floor(training.labels.length / BATCH);
  const steps = EPOCHS * batches;
  let step = 0;
  for (let epoch = 0; epoch < EPOCHS; epoch++) {
    for (const rows of randperm(training.labels.length).split(BATCH).slice(0, batches)) {
      // A rate that starts high and falls to zero takes far fewer steps than a steady one.
      adam.lr = LEARNING_RATE * (1 - step / steps);
      adam.zeroGrad();
      const logits = model(training.images.indexSelect(0, rows));
      const loss = crossEntropy(logits, training.labels.indexSelect(0, rows));
      loss.backward();
      adam.step();
      yield { type: 'step', step: ++step, steps, loss: Number(await loss.item()) };
    }
    const guesses = noGrad(() => model(heldOut.images).argmax(1));
    const accuracy = Number(await guesses.eq(heldOut.labels).float().mean().item());
    yield { type: 'test', accuracy, guesses: (await guesses.toArray()) as number[] };
  }
}
