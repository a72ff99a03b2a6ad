// These need a library that has done nothing yet, since `peakBytes` never falls.

import { emptyCache, nn, ones, optim, randint, scope, stats, tensor } from 'tenrec';
import { cost, holds, ok, range, same } from './support.ts';

const MB = 2 ** 20;

/**
 * Trains with batches of changing size, and leaves every third graph without a backward pass. The network is tiny, for
 * a software GPU. Each batch is a view of a new tensor of 32 KB, which a graph that leaked would hold.
 */
async function train(steps: number, run: <T>(step: () => T) => T) {
  const model = new nn.Sequential(new nn.Linear(8, 6), new nn.ReLU(), new nn.Linear(6, 5));
  const data = Float32Array.from({ length: 1024 * 8 }, (_, at) => Math.sin(at));
  const adam = new optim.Adam(model.parameters());
  const quarters = [];
  for (let step = 1; step <= steps; step++) {
    const [read] = run(() => {
      const batch = 1 + ((step * 37) % 97);
      const inputs = tensor(data, { shape: [1024, 8] }).narrow(0, 0, batch);
      const loss = nn.functional.crossEntropy(model.forward(inputs), randint(5, [batch]));
      adam.zeroGrad();
      if (step % 3 > 0) adam.step(() => loss.backward());
      return [step % 10 === 0 ? loss.item() : 0];
    });
    ok(Number.isFinite(await read));
    if (step % (steps / 4) === 0) quarters.push(stats());
  }
  same(quarters[3].compiles, quarters[0].compiles);
  return quarters.map(({ peakBytes }) => peakBytes);
}

async function trainInScopes(steps: number) {
  const peaks = await train(steps, scope);
  ok(peaks[3] <= 1.1 * peaks[0], `the peaks were ${peaks}`);
  return { peaks };
}

/** On a software GPU, compiling its shaders would take too long for a quick test. */
export const cpuMemory = {
  'training in scopes stays flat': () => trainInScopes(400),
};

export const longMemory = {
  '20,000 training steps in scopes stay flat': () => trainInScopes(20_000),

  async '20,000 training steps with no dispose level off'() {
    const peaks = await train(20_000, (step) => step());
    ok(peaks[3] < 200 * MB, `of over 650 MB made, the peaks were ${peaks}`);
    return { peaks };
  },
};

export const memory = {
  async 'stats follow a tensor into the cache and out of it'() {
    const x = tensor(new Float32Array(MB));
    const y = x.add(1);
    same((await cost(() => y.ready())).kernels, 1);
    const held = stats();
    ok(held.bytesInUse >= 8 * MB && held.peakBytes >= held.bytesInUse);
    y.dispose();
    ok(stats().bytesInUse <= held.bytesInUse - 4 * MB && stats().bytesCached >= 4 * MB);
    emptyCache();
    same(stats().bytesCached, 0);
  },

  async 'a loop in scopes holds nothing'() {
    const x = tensor(new Float32Array(MB));
    // A promise cannot leave a scope on its own.
    await Promise.all(range(5).flatMap((round) => scope(() => [x.add(round).ready()])));
    ok(stats().bytesInUse < 5 * MB, `${stats().bytesInUse} bytes are in use`);
  },

  async 'writing row after row, with no dispose, never copies the tensor'() {
    const x = ones([1000, 25_000]);
    await x.set([0], 3).ready();
    const before = stats().peakBytes;
    for (let i = 1; i < 40; i++) x.set([i], x.get(i - 1).mul(2));
    await holds(x.get('38:41', -1), [3 * 2 ** 38, 3 * 2 ** 39, 1]);
    const growth = stats().peakBytes - before;
    // The handles keep a row each, 4 MB in all, and the tensor is 100 MB.
    ok(growth < 10 * MB, `the peak grew by ${growth} bytes`);
    return { growthMB: growth / MB };
  },

  async 'a loop that awaits, with no dispose, levels off'() {
    const x = tensor(new Float32Array(MB));
    const peaksMB = [];
    for (let round = 1; round <= 200; round++) {
      await x.add(round).ready();
      if (round % 50 === 0) peaksMB.push(Math.round(stats().peakBytes / MB));
    }
    ok(peaksMB.at(-1) < 400, `of 800 MB made, the peaks were ${peaksMB}`);
    return { peaksMB };
  },
};
