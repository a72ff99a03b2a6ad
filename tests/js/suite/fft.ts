import { fft as F, hannWindow, istft, randn, real, stft, tensor } from 'tenrec';
import { holds, near, ok, range, same, throws } from './support.ts';

const worst = (a, b) => a.sub(b).abs().amax().item();

/** The real and imaginary parts of one frequency of a real row, from the definition. */
function frequency(row, index) {
  const angle = (at) => (-2 * Math.PI * ((at * index) % row.length)) / row.length;
  return [Math.cos, Math.sin].map((part) => row.reduce((sum, x, at) => sum + x * part(angle(at)), 0));
}

export const fft = {
  async 'lengths of every kind match the definition, and come back'() {
    for (const [dtype, tolerance, lengths] of [
      ['float32', 5e-6, [1, 2, 15, 61, 67, 1024, 6000, 12289]],
      ['float64', 1e-13, [30, 1024]],
    ]) {
      for (const n of lengths) {
        const x = randn([2, n], { dtype, seed: n });
        const [row, indices] = [await x.get(1).data(), range(4, (step) => (step * 37) % n)];
        // Once it is stored as complex, the transform and its inverse share a shader.
        const z = x.to(dtype === 'float32' ? 'complex64' : 'complex128');
        await z.ready();
        const found = (await F.fft(z).get(1).data()).map((part) => part / Math.sqrt(n));
        const errors = indices.flatMap((index) =>
          frequency(row, index).map((part, side) => part / Math.sqrt(n) - found[2 * index + side]),
        );
        ok(
          errors.every((error) => Math.abs(error) < tolerance),
          `${n} ${dtype}: ${errors}`,
        );
        ok((await worst(F.ifft(F.fft(z)), x)) < tolerance, `${n} ${dtype} does not come back`);
      }
    }
  },

  async 'every short length matches the definition at every frequency'(device) {
    // Each length is a shader of its own on a GPU, where the Rust tests cover them.
    for (const n of device === 'cpu' ? range(135, (index) => index + 1) : [12]) {
      for (const [dtype, tolerance] of [
        ['float32', 2e-5],
        ['float64', 1e-12],
      ]) {
        const x = randn([3, n], { dtype, seed: n });
        const row = await x.get(2).data();
        const expected = range(n, (index) => frequency(row, index)).flat();
        await near(F.fft(x).get(2), expected, tolerance);
        await near(F.fft(x.to(dtype === 'float32' ? 'complex64' : 'complex128')).get(2), expected, tolerance);
        ok((await worst(F.irfft(F.rfft(x), n), x)) < tolerance, `${n} ${dtype} does not come back`);
      }
    }
  },

  async 'options are positional or named'() {
    const x = tensor(
      [
        [1n, 2n],
        [3n, 4n],
      ],
      { device: 'cpu' },
    );
    await near(F.fft(x, 1, 0, 'forward'), [1, 0, 2, 0]);
    await near(real(F.fft2(x, { norm: 'ortho' })), [5, -1, -2, 0]);
    same(F.rfftn(x, { s: [6, -1], axis: [1, 0] }).shape, [2, 6]);
    await holds(F.fftshift(F.fftfreq(4, 0.25)), [-2, -1, 0, 1]);
    throws(() => F.ifft(x, { norm: 'sideways' }), 'argument', /^ifft: norm must be 'backward'/);
  },

  async 'the gradient passes through stft and istft'() {
    const [x, window] = [randn([40], { seed: 1, requiresGrad: true }), hannWindow(8)];
    const back = istft(stft(x, 8, { window }), 8, { window });
    back.square().sum().backward();
    ok((await worst(x.grad, x.mul(2))) < 1e-5);
  },
};
