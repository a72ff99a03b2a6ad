import { Generator, manualSeed, rand, randint, randn, randperm } from 'tenrec';
import { holds, near, ok, range, same } from './support.ts';

export const random = {
  async 'a seed, a generator and manualSeed give one stream'() {
    const expected = await rand([5], { seed: 7 }).toArray();
    const generator = new Generator(7n);
    await holds(rand([5], { generator }), expected);
    ok(`${await rand([5], { generator }).toArray()}` !== `${expected}`, 'the generator did not advance');
    await holds(rand([5], { generator: generator.manualSeed(7) }), expected);
    manualSeed(7);
    rand([5], { generator });
    await holds(rand([5]), expected);
  },

  async 'a seed gives the numbers that it gives on the CPU'() {
    const [here, cpu] = [{ seed: 3 }, { seed: 3, device: 'cpu' }];
    await holds(rand([101], here), await rand([101], cpu).toArray());
    await holds(randint(-9, 1000, [101], here), await randint(-9, 1000, [101], cpu).toArray());
    await near(randn([101], here), await randn([101], cpu).toArray());
    const order = await randperm(101, here).toArray();
    await holds(randperm(101, cpu), order);
    same(
      order.toSorted((a, b) => a - b),
      range(101),
    );
  },
};
