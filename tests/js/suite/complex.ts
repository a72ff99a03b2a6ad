import { autograd, complex as fromParts, full, mul, tensor, where } from 'tenrec';
import { holds, near, same, throws } from './support.ts';

const c = (re, im) => ({ re, im });

export const complex = {
  async 'objects with re and im go in and come out'() {
    const z = tensor([[c(1, -2), 3]]);
    await holds(z, [[c(1, -2), c(3, 0)]], 'complex64');
    same(
      [await z.data(), await z.sum().item(), z.isComplex()],
      [Float32Array.of(1, -2, 3, 0), c(4, -2), true],
    );
    same(await tensor(c(0.1, 0.2), { dtype: 'cdouble' }).data(), Float64Array.of(0.1, 0.2));
    await holds(tensor(Float32Array.of(1, 2), { shape: [1, 2] }).viewAsComplex(), [c(1, 2)]);
  },

  async 'a complex number stands wherever a number may'() {
    const x = tensor([1, 2]);
    await holds(x.mul(c(0, 1)), [c(0, 1), c(0, 2)], 'complex64');
    await holds(mul(c(0, 1), x.double()), [c(0, 1), c(0, 2)], 'complex128');
    await holds(full([1], c(1, 2)), [c(1, 2)], 'complex64');
    await holds(x.cfloat().add(x, { alpha: c(0, 2) }), [c(1, 2), c(2, 4)]);
    await holds(where(x.gt(1), c(0, 1), 5), [c(5, 0), c(0, 1)], 'complex64');
  },

  async 'the parts are views'() {
    const z = fromParts(tensor([1, 2]), tensor([3, 4]));
    z.imag().mul_(2);
    z.real().set([0], 7);
    await holds(z, [c(7, 6), c(2, 8)]);
  },

  async 'functions, products and gradients work in both precisions'() {
    for (const dtype of ['complex64', 'complex128']) {
      const z = tensor([[c(0, Math.PI), c(3, 4)]], { dtype, requiresGrad: true });
      await near(z.exp().get(0, 0), [-1, 0]);
      await near(z.sqrt().get(0, 1), [2, 1]);
      const power = z.matmul(z.mH).real();
      await near(power, [25 + Math.PI ** 2]);
      await near(autograd.grad(power, z)[0], [0, 2 * Math.PI, 6, 8]);
    }
  },

  'an imaginary part is never dropped by accident'() {
    const x = tensor([1]);
    throws(() => tensor([c(1, 2)], { dtype: 'float32' }), 'dtype', /^tensor: complex/);
    throws(() => x.add_(c(0, 1)), 'dtype', /^add_: .*complex64/);
    throws(() => x.norm(c(2, 1)), 'argument');
    throws(() => x.get([c(0, 1)]), 'dtype', /^get: /);
    throws(() => x.cfloat().max(), 'dtype', /^max: .*real numbers/);
  },
};
