// What WGSL leaves to the driver, and the library must therefore settle itself.

import { tensor } from 'tenrec';
import { holds, near, range, same, seeded } from './support.ts';

const { fround } = Math;
const [LEAST, GREATEST] = [2 ** -149, 3.4028234663852886e38];
const floats = (values) => tensor(Float32Array.from(values));

export const numerics = {
  async 'division, roots and remainders are rounded as IEEE says'() {
    const below = seeded(32);
    const edges = [0, 1, 2, 15, 165, LEAST, 3 * LEAST, 5 * LEAST, 2 ** -126, GREATEST, Infinity, NaN].flatMap(
      (x) => [x, -x],
    );
    const random = () => range(3000, () => fround((below(2 ** 25) - 2 ** 24) * 2 ** (below(100) - 74)));
    const x = [...edges.flatMap((x) => edges.map(() => x)), ...random()];
    const y = [...edges.flatMap(() => edges), ...random()];
    for (const [result, exact] of [
      [floats(x).div(floats(y)), (x, y) => x / y],
      [floats(x).fmod(floats(y)), (x, y) => x % y],
      [floats(x).sqrt(), Math.sqrt],
    ])
      same(
        await result.data(),
        Float32Array.from(x, (x, at) => exact(x, y[at])),
      );
  },

  async 'NaN and infinity survive comparisons, extremes and sorts'() {
    const x = floats([1, NaN, -Infinity, Infinity]);
    await holds(x.ne(x), [false, true, false, false]);
    await holds(x.sub(x), [0, NaN, NaN, NaN]);
    await holds(x.mul(0).isnan(), [false, true, true, true]);
    await holds(x.relu(), [1, NaN, 0, Infinity]);
    await holds(x.clamp(-2, 2), [1, NaN, -2, 2]);
    await holds(x.minimum(floats([0, 0, 0, NaN])), [0, NaN, -Infinity, NaN]);
    await holds(x.argmax(), 1);
    await holds(x.argmin(), 1);
    await holds(x.argsort(), [2, 0, 3, 1]);
  },

  async 'maths functions hold far outside the range of the built-ins'() {
    const wide = [4, -100, 12345.678, 1e10, -3e38].map(fround);
    for (const name of ['sin', 'cos', 'atan', 'tanh'])
      await near(floats(wide)[name](), wide.map(Math[name]), 3e-7);
    await near(floats([88, -1e-4]).sinh(), [88, fround(-1e-4)].map(Math.sinh), 1e-6);
    const powers = floats([-2, -2, -2, 0, 1, NaN, -0]).pow(floats([3, -2, 0.5, 0, NaN, 0, -1]));
    await holds(powers, [-8, 0.25, NaN, 1, 1, 1, -Infinity]);
  },

  async 'fused steps are neither regrouped nor contracted'() {
    const [big, small, odd] = [floats([2 ** 24]), floats([1]), floats([1 + 2 ** -12])];
    await holds(big.add(small).sub(big), [0]);
    await holds(odd.mul(odd).sub(1 + 2 ** -11), [0]);
  },

  async 'subnormals survive copies, casts, comparisons and sorts'() {
    const x = floats([3 * LEAST, 0, -LEAST, LEAST]);
    await holds(x.flip([0]), [LEAST, -LEAST, 0, 3 * LEAST]);
    await holds(x.sort()[0], [-LEAST, 0, LEAST, 3 * LEAST]);
    await holds(x.gt(0), [true, false, false, true]);
    await holds(x.max(), 3 * LEAST);
    await holds(x.double().float().double(), [3 * LEAST, 0, -LEAST, LEAST]);
    await holds(
      floats([2 ** -24, 2 ** -130])
        .half()
        .float(),
      [2 ** -24, 0],
    );
    await holds(
      floats([2 ** -130])
        .bfloat16()
        .float(),
      [2 ** -130],
    );
  },

  async 'integer division follows the signs, and wraps at the least integer'() {
    for (const [dtype, least] of [
      ['int8', -128],
      ['int32', -(2 ** 31)],
    ]) {
      const [x, y] = [tensor([7, -7, 7, -7, least], { dtype }), tensor([2, 2, -2, -2, -1], { dtype })];
      await holds(x.fmod(y), [1, -1, 1, -1, 0]);
      await holds(x.remainder(y), [1, 1, -1, -1, 0]);
      await holds(x.floorDivide(y), [3, -4, -4, 3, least]);
    }
  },
};
