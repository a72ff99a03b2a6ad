// wasm's memory when it is past 2 GiB, and when it is full. Each of these needs a library of its own.

import { arange, dispose, fft, io, linalg, nn, ones, stats, type Tensor, tensor, zeros } from 'tenrec';
import { holds, near, ok, range, rejects, same, throws } from './support.ts';

const MB = 2 ** 20;

const block = (megabytes: number) => tensor(new Uint8Array(megabytes * MB));

/** Calls `make` until memory runs out, and gives what it made. */
function fill(make: () => Tensor): Tensor[] {
  const made: Tensor[] = [];
  throws(
    () => {
      for (;;) made.push(make());
    },
    'out-of-memory',
    /scope\(\)/,
  );
  return made;
}

/** Some of everything that passes a pointer between JavaScript and Rust. */
async function work(): Promise<void> {
  const elements = Float32Array.from(range(MB, (index) => index % 1000));
  const x = tensor(elements);
  const data = await x.add_(1).sub(1).data();
  ok(data.every((value, index) => value === elements[index]));
  for (const [save, load] of [
    [io.saveSafetensors, io.loadSafetensors],
    [io.saveNpz, io.loadNpz],
  ])
    ok(await (await load(await save({ é: x }))).é.equal(x));
  const w = ones([2, 2], { requiresGrad: true });
  w.matmul(w).get('...', 0).sum().backward();
  await holds(w.grad, [
    [3, 1],
    [3, 1],
  ]);
  await near(fft.rfft(arange(4)).abs(), [6, Math.sqrt(8), 2]);
  await near(
    linalg.det(
      tensor([
        [1, 2],
        [3, 4],
      ]),
    ),
    [-2],
  );
  throws(() => x.get('no slice'), 'argument', /"no slice"/);
  same(`${tensor([1n])}`.includes('1'), true);
}

export const exhaustion = {
  async 'memory past 2 GiB works, a full memory is an error, and work goes on'() {
    const [kept, many] = [tensor([1, 2, 3]), zeros([MB])];
    const early = await kept.data();
    const blocks = [256, 16, 1].flatMap((megabytes) => fill(() => block(megabytes)));
    const mostMB = Math.round(stats().bytesInUse / MB);
    ok(mostMB > 3900, `only ${mostMB} MB could be used`);
    // Growing the memory detaches every view of it.
    same([early, stats().bytesCached], [Float32Array.of(1, 2, 3), 0]);

    // With no gaps left lower down, handles and small buffers take the highest addresses too.
    const views = fill(() => kept.get('1:'));
    throws(() => many.unbind(), 'out-of-memory');
    throws(() => kept.get('1'.repeat(16 * MB)), 'out-of-memory');
    dispose(blocks.splice(12, 1));
    await holds(kept, [1, 2, 3]);
    await rejects(
      ones([128 * MB])
        .add(1)
        .data(),
      'out-of-memory',
    );
    throws(() => nn.functional.avgPool1d(ones([1, 1, 128 * MB]), 1), 'out-of-memory');
    await work();
    const high = range(20_000, (index) => tensor([index]));
    ok(
      high.some((handle) => handle.__wbg_ptr >>> 0 >= 2 ** 31),
      'no handle is past 2 GiB',
    );
    await holds(high.at(-1).add(high[1]), [20_000]);
    dispose(high, views, blocks);
    await holds(block(1000).get(-1), 0);
    return { mostMB };
  },
};
