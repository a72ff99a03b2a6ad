import { arange, tensor, zeros } from 'tenrec';
import { holds, same, throws } from './support.ts';

const grid = () => arange(12).reshape([3, 4]);

export const indexing = {
  async 'get takes positions, slices, null and an ellipsis'() {
    const x = grid();
    await holds(x.get(-1, 2n), 10);
    await holds(x.get(0, '1:-1'), [1, 2]);
    await holds(x.get('::-1', 0), [8, 4, 0]);
    await holds(x.get(1, '3:0:-2'), [7, 5]);
    await holds(x.get('...', 1), [1, 5, 9]);
    same(
      [x.get(null, ':', null).shape, x.get('5:').shape],
      [
        [1, 3, 1, 4],
        [0, 4],
      ],
    );
  },

  async 'get takes arrays, typed arrays, tensors and masks'() {
    const x = grid();
    for (const rows of [[2, -3], [2n, 0n], Int32Array.of(2, 0), tensor([2n, 0n])])
      await holds(x.get(rows, 1), [9, 1]);
    await holds(x.get([[0], [2]], [1, 3]), [
      [1, 3],
      [9, 11],
    ]);
    same(x.get([]).shape, [0, 4]);
    await holds(await x.get([true, false, true], 0), [0, 8]);
    await holds(await x.get(x.gt(9)), [10, 11]);
  },

  async 'set takes the same indices, and is synchronous with a mask'() {
    const x = zeros([2, 3]);
    x.set([0, '::-1'], tensor([1, 2, 3]));
    x.set([[1], Int32Array.of(0, 1)], 4);
    x.set(['...', null, -1], 5);
    await holds(x, [
      [3, 2, 5],
      [4, 4, 5],
    ]);
    await holds(x.set([x.eq(4)], 0), [
      [3, 2, 5],
      [0, 0, 5],
    ]);
    await holds(x.set([[false, true], tensor([1n])], 7), [
      [3, 2, 5],
      [0, 7, 5],
    ]);
  },

  async 'a write shows in every view, but not in earlier results'() {
    const x = arange(4);
    const [view, doubled] = [x.get('1:'), x.mul(2)];
    view.copy_(x.get(':-1'));
    await holds(x, [0, 0, 1, 2]);
    await holds(doubled, [0, 2, 4, 6]);
  },

  'bad subscripts are refused'() {
    const x = grid();
    throws(() => x.get(3), 'index', /^get: .*3/);
    throws(() => x.set([0, -5], 1), 'index', /^set: .*-5/);
    throws(() => x.get('a:b'), 'argument', /a:b/);
    throws(() => x.get([0.5]), 'dtype', /integers/);
    throws(() => x.get(tensor([0])), 'dtype', /dtype: 'int64'/);
  },
};
