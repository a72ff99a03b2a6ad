// Each family of kernels, at sizes that reach its forms. A browser checks the shaders' control flow for
// uniformity, which native wgpu does not.

import { tensor, zeros } from 'tenrec';
import { holds, near, range, seeded, smallIntegers, total } from './support.ts';

function product(m, k, n, { transposed = false } = {}) {
  return async () => {
    const [a, b] = [smallIntegers(m * k, 1), smallIntegers(k * n, 2)];
    const expected = new Float64Array(m * n);
    for (let row = 0; row < m; row++)
      for (let column = 0; column < n; column++)
        for (let depth = 0; depth < k; depth++)
          expected[row * n + column] +=
            a[row * k + depth] * b[transposed ? column * k + depth : depth * n + column];
    const right = transposed ? tensor(b, { shape: [n, k] }).T : tensor(b, { shape: [k, n] });
    const result = tensor(a, { shape: [m, k] })
      .matmul(right)
      .add(1);
    await near(
      result,
      expected.map((sum) => sum + 1),
      0,
    );
  };
}

const rowsOf = (count, length) => range(count, (row) => smallIntegers(length, row + 1));
const columnsOf = (rows) => range(rows[0].length, (column) => rows.map((row) => row[column]));

export const kernels = {
  'matmul in tiles of 64': product(70, 33, 90),
  'matmul in tiles of 128': product(1410, 12, 1412, { transposed: true }),
  'matmul with a split depth': product(20, 1500, 24),
  'matrix times vector': product(300, 130, 1),
  'vector times matrix, with a split depth': product(1, 20001, 3),

  async 'reductions of everything, of rows and of columns'() {
    const rows = rowsOf(67, 3001);
    const x = tensor(rows);
    await holds(x.sum(), total(rows.flat()));
    await holds(x.sum(1), rows.map(total));
    await holds(x.sum(0), columnsOf(rows).map(total));
    await holds(
      x.argmax(1),
      rows.map((row) => row.indexOf(Math.max(...row))),
    );
  },

  async 'softmax of short and long rows'() {
    for (const rows of [rowsOf(33, 10), rowsOf(3, 5000)]) {
      const expected = rows.flatMap((row) => {
        const sum = total(row.map(Math.exp));
        return row.map((value) => value - Math.log(sum));
      });
      await near(tensor(rows).logSoftmax(), expected);
      await near(tensor(rows).softmax().log(), expected);
    }
  },

  async 'scans of one block and of many'() {
    for (const length of [100, 70001]) {
      const values = smallIntegers(length, 1);
      let sum = 0;
      await near(
        tensor(values).cumsum(0),
        values.map((value) => (sum += value)),
        0,
      );
    }
  },

  async 'a sort with merges is stable'() {
    const below = seeded(1);
    const values = range(5003, () => below(500));
    const order = range(values.length).sort((a, b) => values[a] - values[b]);
    const [sorted, positions] = tensor(values).sort();
    await holds(positions, order);
    await holds(
      sorted,
      order.map((index) => values[index]),
    );
  },

  async 'gather, and scatter with collisions'() {
    const below = seeded(1);
    const [values, slots] = [smallIntegers(2000, 2), range(2000, () => below(7))];
    const [x, index] = [tensor(values), tensor(slots, { dtype: 'int64' })];
    const met = range(7, (slot) => values.filter((_, position) => slots[position] === slot));
    await holds(
      x.gather(0, index),
      slots.map((slot) => values[slot]),
    );
    await holds(zeros([7]).scatterAdd(0, index, x), met.map(total));
    await holds(
      zeros([7]).scatter(0, index, x),
      met.map((group) => group.at(-1)),
    );
  },

  async 'a write to packed elements leaves their neighbours alone'() {
    for (const dtype of ['int8', 'uint16', 'float16', 'bfloat16']) {
      const x = tensor([1, 2, 3, 4, 5, 6, 7], { dtype });
      x.get('1::2').mul_(10);
      await holds(x.flip([0]), [7, 60, 5, 40, 3, 20, 1], dtype);
    }
    await holds(tensor([true, false, false, true, true]).logicalNot(), [false, true, true, false, false]);
  },

  async 'int64 arithmetic carries between its halves'() {
    const values = [2n ** 60n + 0xffffffffn, -(2n ** 59n) - 7n];
    const x = tensor(values);
    await holds(
      x.mul(5).add(1),
      values.map((value) => value * 5n + 1n),
    );
    await holds(
      x.div(3, { roundingMode: 'trunc' }),
      values.map((value) => value / 3n),
    );
    await holds(x.sum(), values[0] + values[1]);
  },
};
