import { tensor } from 'tenrec';
import { ok, range, same, seeded } from './support.ts';

const EDGES = [0, 5e-324, 2 ** -1022, 0.1, 1, 1 + 2 ** -52, 2.5, 2 ** 53, Number.MAX_VALUE, Infinity, NaN];

/** Every pair of edge values, and then numbers with all their digits at exponents near and far. */
function operands() {
  const below = seeded(64);
  const edges = EDGES.flatMap((x) => [x, -x]);
  const random = (index) => {
    const reach = index % 2 ? 60 : 1050;
    return (below(2 ** 27) - 2 ** 26 + below(2 ** 26) / 2 ** 26) * 2 ** (below(2 * reach) - reach - 26);
  };
  const rest = () => range(4000, random);
  return [
    Float64Array.from([...edges.flatMap((x) => edges.map(() => x)), ...rest()]),
    Float64Array.from([...edges.flatMap(() => edges), ...rest()]),
  ];
}

export const float64 = {
  async "arithmetic gives JavaScript's own answers, bit for bit"() {
    const [x, y] = operands();
    const [a, b] = [tensor(x), tensor(y)];
    for (const [result, exact] of [
      [a.add(b), (x, y) => x + y],
      [a.sub(b), (x, y) => x - y],
      [a.mul(b), (x, y) => x * y],
      [a.div(b), (x, y) => x / y],
      [a.fmod(b), (x, y) => x % y],
      [a.sqrt(), Math.sqrt],
      [a.floor(), Math.floor],
      [a.float(), Math.fround],
    ]) {
      const actual = await result.data();
      const at = x.findIndex((x, index) => !Object.is(actual[index], exact(x, y[index])));
      ok(at < 0, `${exact} at ${x[at]}, ${y[at]} is ${actual[at]}`);
    }
  },

  async 'maths functions keep their digits'() {
    const x = Float64Array.of(1e-300, 0.3, 2, 700, 1e22);
    for (const name of ['exp', 'log', 'sin', 'tanh']) {
      const actual = await tensor(x)[name]().data();
      x.map(Math[name]).forEach((expected, index) => {
        const close = actual[index] === expected || Math.abs(actual[index] / expected - 1) < 1e-15;
        ok(close, `${name}(${x[index]}) is ${actual[index]}, not ${expected}`);
      });
    }
  },

  async 'routines keep them too'() {
    const fine = 1 + 2 ** -40;
    const x = tensor(Float64Array.of(fine, -1, 1));
    same([await x.sum().item(), await x.max().item()], [fine, fine]);
    same(await x.sort()[0].data(), Float64Array.of(-1, 1, fine));
    same(await x.unsqueeze(0).matmul(x.sign()).item(), fine + 2);
  },
};
