// Calls that are under way at the same time.

import { deviceInfo, init, io, tensor, zeros } from 'tenrec';
import { detached, holds, range, rejects, same } from './support.ts';

export const overlap = {
  async 'a thousand overlapping reads each see their own moment'() {
    const x = zeros([3], { dtype: 'int32' });
    const reads = range(1000, (count) =>
      count % 2 ? x.set([1], count).toArray() : x.set([1], count).sum().item(),
    );
    x.dispose();
    same(
      await Promise.all(reads),
      range(1000, (count) => (count % 2 ? [0, count, 0] : count)),
    );
  },

  async 'a write or dispose spoils no operation that is waiting'() {
    const [x, target] = [tensor([3, 0, 3]), zeros([3])];
    const waiting = [
      x.nonzero(),
      x.unique(),
      x.get(x.gt(0)),
      x.repeatInterleave(x.long().div(3, { roundingMode: 'floor' })),
      target.copyFrom(x),
      io.saveNpy(x).then(io.loadNpy),
    ];
    x.fill_(7).dispose();
    // These take the buffers that `x` gave up.
    await Promise.all(range(4, () => zeros([3]).add(9).ready()));
    const results = await Promise.all(waiting.map(async (result) => (await result).toArray()));
    same(results, [
      [[0], [2]],
      [0, 3],
      [3, 3],
      [3, 3],
      [3, 0, 3],
      [3, 0, 3],
    ]);
  },

  async 'init may run twice at once, and during a read'(device: 'cpu' | 'gpu') {
    const x = tensor([1, 2]);
    const [read] = await Promise.all([x.mul(2).toArray(), init({ device }), init({ device })]);
    same([read, deviceInfo().device], [[2, 4], device]);
    await holds(x.add(tensor([1, 1])), [2, 3]);
  },

  async 'bytes that are transferred away during their load are refused'() {
    const file = await io.saveNpy(zeros([100]));
    await rejects(
      io.loadNpy(file, { onProgress: () => file.length > 0 && detached(file) }),
      'argument',
      /^loadNpy: .*detached/,
    );
  },
};
