import { eye, linalg as la, randn, stack, tensor, zeros } from 'tenrec';
import { holds, near, ok, rejects, same, throws } from './support.ts';

async function vanishes(difference, tolerance) {
  const greatest = await difference.abs().amax().item();
  ok(greatest <= tolerance, `an error of ${greatest} is over ${tolerance}`);
}

/** Checks that each factorisation of a batch of n × n rebuilds it. Between them they run every shader. */
async function rebuilds(n, dtype, tolerance) {
  const a = randn([2, n, n], { seed: n, dtype });
  const one = eye(n, { dtype });
  const definite = a.matmul(a.mT).div(n).add(one);
  const [q, r] = la.qr(a);
  await vanishes(q.matmul(r).sub(a), tolerance);
  const [u, s, vh] = la.svd(a);
  await vanishes(u.mul(s.unsqueeze(1)).matmul(vh).sub(a), tolerance);
  await vanishes(u.mT.matmul(u).sub(one), tolerance);
  const [w, v] = la.eigh(definite);
  await vanishes(definite.matmul(v).sub(v.mul(w.unsqueeze(1))), tolerance);
  const l = la.cholesky(definite);
  await vanishes(l.matmul(l.mT).sub(definite), tolerance);
  const turned = definite.flip([1]);
  await vanishes(turned.matmul(la.solve(turned, a)).sub(a), tolerance);
}

export const linalg = {
  async 'factorisations rebuild their matrices'(device) {
    await rebuilds(5, 'float32', 1e-5);
    // This size is halved in wasm. The Rust tests halve on a GPU, where a software adapter is quicker.
    if (device === 'cpu') await rebuilds(140, 'float32', 1e-4);
  },

  async 'matrices of low rank, or already diagonal, have orthogonal factors'(device) {
    const n = device === 'cpu' ? 37 : 5;
    const [one, column] = [eye(n), randn([n, 2], { seed: 1 })];
    for (const a of [zeros([n, n]), one, one.flip([0]), one.mul(0).add(1), column.matmul(column.T)]) {
      const [[u, s, vh], [w, v]] = [la.svd(a), la.eigh(a)];
      await vanishes(u.mul(s).matmul(vh).sub(a), 2e-5);
      await vanishes(v.mul(w).matmul(v.T).sub(a), 2e-5);
      for (const basis of [u, vh, v]) await vanishes(basis.T.matmul(basis).sub(one), 1e-5);
    }
    await rejects(
      (async () => la.cholesky(one.flip([0]).add(one)).ready())(),
      'arithmetic',
      /positive.definite/,
    );
  },

  async 'float64 matrices keep their precision'(device) {
    const a = tensor([2, 1, 1, 2], { shape: [2, 2], dtype: 'float64' });
    await near(la.inv(a), [2 / 3, -1 / 3, -1 / 3, 2 / 3], 1e-15);
    await near(la.eigvalsh(a), [1, 3], 1e-15);
    if (device === 'cpu') await rebuilds(70, 'float64', 1e-13);
  },

  async 'linear algebra takes the options of PyTorch'() {
    const a = tensor([4, 9, 2, 4], { shape: [2, 2] });
    await near(la.eigvalsh(a), [2, 6]);
    await near(la.eigvalsh(a, { UPLO: 'U' }), [-5, 13]);
    await holds(la.solveTriangular(a, tensor([[4], [10]]), { upper: false }), [[1], [2]]);
    await near(a.inverse(), [-2, 4.5, 1, -2]);
    await near(a.det(), [-2]);
    await holds(la.norm(a, -Infinity), 6);
    await near(la.matrixNorm(a, 'nuc'), [11]);
    const shapes = (tensors) => tensors.map(({ shape }) => shape.join(' '));
    same(shapes(la.svd(zeros([5, 3]), { fullMatrices: false })), ['5 3', '3', '3 3']);
    same(shapes(la.qr(zeros([5, 3]), 'complete')), ['5 5', '5 3']);
    same(shapes(la.lstsq(zeros([5, 3]), zeros([5, 2]))), ['3 2', '2', '', '3']);
    throws(() => la.solveTriangular(a, a), 'argument', /upper must be true or false/);
    throws(() => la.matrixNorm(a, 'max'), 'argument', /'fro' \| 'nuc'/);
  },

  async 'a singular matrix is named, and spoils nothing else'() {
    const batch = stack([eye(2), zeros([2, 2])]);
    const read = async () => la.inv(batch).toArray();
    await rejects(read(), 'arithmetic', /^inv: the matrix at \[1\] in the batch is singular$/);
    await holds(la.det(batch), [1, 0]);
  },
};
