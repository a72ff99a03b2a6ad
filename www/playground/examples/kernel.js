import { arange, customKernel, init } from 'tenrec';

// This one needs a GPU.
await init({ device: 'gpu' });

const collatz = await customKernel({
  inputs: ['int32'],
  code: `
    @group(0) @binding(0) var<storage, read> start: array<i32>;
    @group(0) @binding(1) var<storage, read_write> steps: array<i32>;

    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3u) {
      if id.x >= arrayLength(&steps) { return; }
      for (var n = start[id.x]; n > 1; steps[id.x]++) {
        n = select(n / 2, 3 * n + 1, n % 2 == 1);
      }
    }`,
  workgroups: (x) => Math.ceil(x.numel() / 64),
});

const x = arange(1, 200, { dtype: 'int32' });
const steps = collatz(x);
console.log('the longest takes', await steps.max().item(), 'steps');
await plot(steps, { x, title: 'Collatz steps to reach 1' });
