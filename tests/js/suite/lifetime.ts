import { dispose, isGradEnabled, keep, noGrad, ones, optim, scope, tensor } from 'tenrec';
import { holds, near, ok, rejects, same, throws } from './support.ts';

const isDisposed = (handle) => throws(() => handle.add(1), 'disposed', /^add: /);

export const lifetime = {
  async 'scope frees what it made, but for what it returns or keeps'() {
    const outer = tensor([1]);
    let [temporary, parts, kept] = [];
    const { list, map } = scope(() => {
      temporary = outer.add(1);
      parts = ones([2]).unbind();
      kept = keep(temporary.add(1));
      return { list: [temporary.add(2)], map: new Map([['key', temporary.add(3)]]) };
    });
    [temporary, ...parts].forEach(isDisposed);
    same(await Promise.all([outer, kept, list[0], map.get('key')].map((x) => x.item())), [1, 3, 4, 5]);
  },

  'what an inner scope returns belongs to the outer one, which frees it even on a throw'() {
    let inner = null;
    const body = () => {
      inner = scope(() => ones([2]));
      inner.reshape([3]);
    };
    throws(() => scope(body), 'shape');
    isDisposed(inner);
  },

  async 'dispose releases one handle, and is safe to repeat'() {
    const [x, y, z] = [tensor([1, 2]), ones([1]), ones([1])];
    const [view, pending] = [x.get(1), x.mul(2)];
    x.dispose();
    x.dispose();
    y[Symbol.dispose]();
    dispose({ list: [z, x] }, null);
    [x, y, z].forEach(isDisposed);
    await holds(view, 2);
    await holds(pending, [2, 4]);
    throws(() => view.add(x), 'disposed');
    throws(() => x.shape, 'disposed');
    for (const read of ['item', 'data', 'toArray', 'bytes', 'ready', 'print'])
      await rejects(x[read](), 'disposed');
  },

  'using disposes at the end of its block'() {
    let escaped = null;
    {
      using x = ones([1]);
      escaped = x;
    }
    isDisposed(escaped);
  },

  'scope and noGrad refuse a promise'() {
    throws(() => scope(async () => {}), 'argument', /^scope: .*promise/);
    throws(() => noGrad(async () => {}), 'argument', /^noGrad: .*promise/);
    ok(isGradEnabled());
  },

  async 'a first optimiser step inside scope keeps its state and the gradient'() {
    const runs = [
      [(w) => new optim.SGD([w], { lr: 0.1, momentum: 0.5 }), 0.54],
      // An Adam that had lost its moments would reach 0.8.
      [(w) => new optim.Adam([w], 0.1), 0.8004122],
    ];
    for (const [make, expected] of runs) {
      const w = tensor([1], { requiresGrad: true });
      const optimizer = make(w);
      for (let step = 0; step < 2; step++) {
        scope(() => {
          optimizer.zeroGrad();
          w.square().sum().backward();
          optimizer.step();
        });
      }
      await near(w, [expected]);
      ok(w.grad !== null);
    }
  },
};
