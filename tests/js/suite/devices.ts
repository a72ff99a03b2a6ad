import { deviceInfo, init, ones, profile, profiler, setDefaultDevice, tensor, zeros } from 'tenrec';
import { holds, ok, rejects, same, throws } from './support.ts';

export const devices = {
  'deviceInfo describes the default device'(device) {
    const info = deviceInfo();
    same([info.device, info.reason], [device, 'it was asked for']);
    if (device === 'cpu') return;
    ok(typeof info.adapter.software === 'boolean' && Array.isArray(info.features));
    ok(info.limits.maxBufferBytes >= 2 ** 27);
    same(deviceInfo('cpu').reason, null);
  },

  async 'toDevice gives a new leaf, and refuses a tracked intermediate'(device) {
    const x = tensor([1, 2], { device: 'cpu', requiresGrad: true });
    const moved = await x.toDevice(device);
    same([moved.device, moved.isLeaf, moved.requiresGrad], [device, true, true]);
    await holds(await moved.toDevice('cpu'), [1, 2]);
    if (device === 'gpu') await rejects(moved.neg().toDevice('cpu'), 'gradient', /^toDevice: /);
    await rejects(x.toDevice('tpu'), 'argument', /tpu/);
  },

  async 'copyFrom crosses devices both ways'() {
    const [here, host] = [zeros([2]), tensor([1, 2], { device: 'cpu' })];
    ok((await here.copyFrom(host)) === here);
    await holds(await host.copyFrom(here.mul(2)), [2, 4]);
  },

  async 'bad init options are refused, and change nothing'(device) {
    const x = ones([1]);
    for (const options of [{ device: 'tpu' }, { threads: 0 }, { limits: 'most' }, { gpu: true }, 'cpu'])
      await rejects(init(options), 'argument', /^init: /);
    same(deviceInfo().device, device);
    await init({ device, threads: 1 });
    await holds(x.add(ones([1])), [2]);
  },

  async 'profile lists the kernels with their bytes'() {
    const x = tensor(new Float32Array(4096));
    const [kernel, ...rest] = await profile(() => x.add(1).mul(2));
    same([kernel.name, kernel.bytes, rest], ['map', 32768, []]);
    ok(kernel.ms === null || kernel.ms >= 0);
    same(kernel.wgsl?.includes('@compute') ?? null, x.device === 'gpu' || null);
    profiler.start();
    same(await profiler.stop(), []);
  },
};

export const twoDevices = {
  async 'mixing devices is an error'() {
    const onGpu = ones([2]);
    setDefaultDevice('cpu');
    same(ones([2]).device, 'cpu');
    throws(() => onGpu.add(ones([2])), 'device', /^add: .*gpu.*cpu/i);
    throws(() => onGpu.copy_(ones([2])), 'device');
    await holds(onGpu.add(1), [2, 2]);
  },

  async 'auto prefers the CPU to a software GPU, and says why'() {
    const { software } = deviceInfo().adapter;
    await init();
    const { device, reason } = deviceInfo();
    same(device, software ? 'cpu' : 'gpu');
    ok(reason.includes(software ? 'software' : 'hardware'), reason);
  },
};
