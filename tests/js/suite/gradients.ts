import { autograd, isGradEnabled, noGrad, optim, scope, tensor } from 'tenrec';
import { holds, leaf, ok, rejects, same, throws } from './support.ts';

const squareWithSlope = (slope) =>
  autograd.customGradient((x) => ({ value: x.square(), gradient: (given) => given.mul(x).mul(slope) }));

export const gradients = {
  async 'backward accumulates until zeroGrad'() {
    const x = leaf([1, 2]);
    same(x.grad, null);
    const y = x.square();
    y.backward(tensor([1, 10]), { retainGraph: true });
    y.sum().backward();
    await holds(x.grad, [4, 44]);
    throws(() => y.sum().backward(), 'gradient', /retain/);
    new optim.SGD([x]).zeroGrad();
    same(x.grad, null);
  },

  'noGrad and detach record nothing'() {
    const x = leaf([1]);
    same(
      [x.neg(), noGrad(() => x.neg()), x.detach()].map((y) => y.requiresGrad),
      [true, false, false],
    );
    throws(() => x.add_(1), 'gradient', /^add_: /);
  },

  async 'autograd.grad differentiates again, and leaves grad alone'() {
    const [x, unused] = [leaf(2), leaf(1)];
    const [first] = autograd.grad(x.pow(3), x, { createGraph: true });
    const [second, none] = autograd.grad([first], [x, unused], {
      gradOutputs: [tensor(0.5)],
      allowUnused: true,
    });
    same([await first.item(), await second.item(), none, x.grad], [12, 6, null, null]);
    throws(() => autograd.grad(x.neg(), unused), 'gradient');
  },

  async 'a custom gradient outlives the scope of its forward pass'() {
    const x = leaf([1, 2]);
    scope(() => squareWithSlope(5)(x.add(1)).sum()).backward();
    await holds(x.grad, [10, 15]);
  },

  async "a callback's own error comes through, and the next call works"() {
    const mine = new RangeError('mine');
    const fail = () => {
      throw mine;
    };
    const x = leaf([3]);
    const attempts = [
      async () => autograd.customGradient(fail)(x),
      async () =>
        autograd
          .customGradient((y) => ({ value: y.neg(), gradient: fail }))(x)
          .sum()
          .backward(),
      async () => autograd.gradcheck(fail, x),
    ];
    for (const attempt of attempts) ok((await attempt().catch((error) => error)) === mine, `${attempt}`);
    throws(() => autograd.customGradient((y) => y)(x), 'argument', /value, gradient/);
    ok(isGradEnabled());
    x.square().sum().backward();
    await holds(x.grad, [6]);
  },

  async 'gradcheck tells a right gradient from a wrong one'() {
    same(await autograd.gradcheck(squareWithSlope(2), [leaf([0.5, -1])]), true);
    await rejects(autograd.gradcheck(squareWithSlope(3), [leaf([0.5, -1])]), 'gradient', /^gradcheck: /);
  },
};
