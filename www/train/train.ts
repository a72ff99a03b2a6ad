import { manualSeed, nn, noGrad, optim, randperm, scope, type Tensor } from 'tenrec';

const BATCH = 128;

export const networks = {
  convolutional: () =>
    new nn.Sequential(
      ...[new nn.Conv2d(1, 12, 5), new nn.MaxPool2d(2), new nn.ReLU()],
      ...[new nn.Conv2d(12, 24, 5), new nn.MaxPool2d(2), new nn.ReLU()],
      ...[new nn.Flatten(), new nn.Linear(24 * 4 * 4, 10)],
    ),
  dense: () =>
    new nn.Sequential(new nn.Flatten(), new nn.Linear(784, 256), new nn.ReLU(), new nn.Linear(256, 10)),
  linear: () => new nn.Sequential(new nn.Flatten(), new nn.Linear(784, 10)),
};

export class DigitReader {
  model: nn.Sequential;
  mean: Tensor;
  readonly images: Tensor;
  readonly labels: Tensor;

  constructor(network: keyof typeof networks, images: Tensor, labels: Tensor) {
    this.images = images;
    this.labels = labels;
    manualSeed(1);
    this.model = networks[network]();
    this.mean = images.mean(0);
  }

  logits(images: Tensor): Tensor {
    return this.model.forward(images.sub(this.mean).view([-1, 1, 28, 28]));
  }

  /** The chance of each digit, for each image. */
  read(images: Tensor): Tensor {
    return scope(() => noGrad(() => this.logits(images).softmax(1)));
  }

  /** There is nothing to dispose of here: a loop that awaits a read is collected as it goes. */
  async *train(epochs: number) {
    const batches = Math.floor(this.labels.length / BATCH);
    const steps = epochs * batches;
    const adam = new optim.Adam(this.model.parameters(), { lr: 0.015, betas: [0.7, 0.95] });
    const schedule = new optim.lrScheduler.PolynomialLR(adam, steps);

    for (let step = 0; step < steps;) {
      for (const rows of randperm(this.labels.length).split(BATCH).slice(0, batches)) {
        adam.zeroGrad();
        const logits = this.logits(this.images.indexSelect(0, rows));
        const loss = nn.functional.crossEntropy(logits, this.labels.indexSelect(0, rows));
        loss.backward();
        adam.step();
        schedule.step();
        yield { step: ++step, steps, loss: await loss.item() };
      }
    }
  }
}
