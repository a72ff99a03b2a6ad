import { arange, io, stats, tensor, zeros } from 'tenrec';
import { holds, ok, range, rejects, same } from './support.ts';

/** A file that Python wrote: on disk in Node, and on the test's server in a page. */
const fixture = (name) => new URL(`../../fixtures/files/${name}`, import.meta.url);

async function bytesOf(name) {
  const files = globalThis.process?.getBuiltinModule('node:fs/promises');
  return new Uint8Array(await (files?.readFile(fixture(name)) ?? (await fetch(fixture(name))).arrayBuffer()));
}

const encode = (text) => new TextEncoder().encode(text);

/** A stream of unknown length, in pieces of `size`. */
function trickle(bytes, size = 7, cancel = () => {}) {
  let offset = 0;
  return new ReadableStream({
    cancel,
    pull(controller) {
      if (offset >= bytes.length) return controller.close();
      controller.enqueue(bytes.slice(offset, offset + size));
      offset += size;
    },
  });
}

function withHeader(header, length = 0) {
  const text = encode(JSON.stringify(header));
  const bytes = new Uint8Array(8 + text.length + length);
  new DataView(bytes.buffer).setUint32(0, text.length, true);
  bytes.set(text, 8);
  return bytes;
}

/** Each tensor is 0 to 5 in the shape [2, 3], and is named after its dtype. */
async function checkCounting(tensors, count) {
  same(Object.keys(tensors).length, count);
  for (const [dtype, x] of Object.entries(tensors)) {
    same([x.dtype, x.shape], [dtype, [2, 3]]);
    same(await x.bytes(), await arange(6, { device: 'cpu' }).to(dtype).bytes());
  }
}

export const files = {
  async 'files that Python wrote load exactly, and survive a round trip'(device) {
    const loaded = await io.loadSafetensors(fixture('dtypes.safetensors'));
    same(loaded.bool.device, device);
    await checkCounting(await io.loadSafetensors(io.saveSafetensors(loaded)), 14);
    same(await io.loadMetadata(fixture('dtypes.safetensors')), { format: 'pt', note: 'naïve' });
    await checkCounting(await io.loadNpz(io.saveNpz(await io.loadNpz(fixture('big-endian.npz')))), 14);
    await holds((await io.loadNpz(fixture('fortran.npz'))).float32.get(1), [3, 4, 5]);
    same(await io.saveNpy(await io.loadNpy(fixture('plain.npy'))), await bytesOf('plain.npy'));
  },

  async 'any name is safe'() {
    for (const [load, save, name] of [
      [io.loadSafetensors, io.saveSafetensors, 'odd.safetensors'],
      [io.loadNpz, io.saveNpz, 'odd.npz'],
    ]) {
      const tensors = await load(save(await load(fixture(name))));
      same(Object.keys(tensors), ['__proto__', 'empty', 'scalar', 'é/"']);
      ok(Object.getPrototypeOf(tensors) === Object.prototype);
      same([await tensors.scalar.toArray(), tensors.empty.shape], [2.5, [0, 3]]);
    }
  },

  async 'every kind of source loads, with progress that rises to the whole'() {
    for (const [load, name] of [
      [io.loadSafetensors, 'dtypes.safetensors'],
      [io.loadNpz, 'dtypes.npz'],
    ]) {
      const bytes = await bytesOf(name);
      const unaligned = new Uint8Array([0, ...bytes]).subarray(1);
      const streams = [trickle(bytes), new Response(bytes), Promise.resolve(new Response(trickle(bytes)))];
      for (const source of [
        bytes.buffer,
        unaligned,
        new Blob([bytes]),
        new File([bytes], name),
        ...streams,
      ]) {
        const reports = [];
        await checkCounting(await load(source, { onProgress: (report) => reports.push(report) }), 14);
        ok(reports.length > 1 && reports.every(({ loaded }, n) => loaded >= (reports[n - 1]?.loaded ?? 0)));
        same(reports.at(-1).loaded, reports.at(-1).total);
      }
    }
  },

  async 'an index leads to its shards, beside it or among picked files'() {
    const names = ['model-1.safetensors', 'model.safetensors.index.json', 'model-2.safetensors'];
    await checkCounting(await io.loadSafetensors(fixture(names[1])), 3);
    const picked = await Promise.all(names.map(async (name) => new File([await bytesOf(name)], name)));
    await checkCounting(await io.loadSafetensors(picked), 3);
    await rejects(io.loadSafetensors(picked.slice(1)), 'file', /model-1.safetensors is not among/);
    await rejects(io.loadSafetensors(picked[1]), 'argument', /give its path or URL/);
  },

  async 'dtype converts floats, and leaves the rest'() {
    const tensors = await io.loadSafetensors(fixture('dtypes.safetensors'), { dtype: 'half' });
    await holds(tensors.float64.get(1), [3, 4, 5], 'float16');
    same([tensors.int64.dtype, tensors.bool.dtype], ['int64', 'bool']);
    await rejects(io.loadNpy(fixture('plain.npy'), { dtype: 'int8' }), 'dtype', /^loadNpy: .*cannot be int8/);
  },

  async 'a tensor of many pieces arrives whole, and is saved as it was at the call'() {
    const x = arange(3e6, { dtype: 'int32' }).reshape([1000, 3000]).T;
    const [saving, expected] = [io.saveNpy(x), x.clone()];
    x.zero_();
    ok(await (await io.loadNpy(trickle(await saving, 999_999))).equal(expected));
  },

  async 'an abort stops the load and its stream, even one that has stalled'() {
    const [controller, bytes] = [new AbortController(), await bytesOf('dtypes.safetensors')];
    let cancelled = false;
    const stream = trickle(bytes, 7, () => {
      cancelled = true;
    });
    const options = { signal: controller.signal, onProgress: () => controller.abort('enough') };
    same((await rejects(io.loadSafetensors(stream, options), 'aborted')).cause, 'enough');
    ok(cancelled);
    await rejects(io.loadSafetensors(bytes, options), 'aborted');
    const later = new AbortController();
    await rejects(
      io.loadNpz(new ReadableStream({ pull: () => later.abort() }), { signal: later.signal }),
      'aborted',
    );
  },

  async 'the usual mistakes are named'() {
    const pointer = 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90868376\n';
    for (const [load, name] of [
      [io.loadSafetensors, 'dtypes.safetensors'],
      [io.loadNpy, 'plain.npy'],
      [io.loadNpz, 'dtypes.npz'],
    ]) {
      await rejects(load(encode(pointer)), 'format', /Git LFS pointer/);
      await rejects(load(new Response('\n<!DOCTYPE html><html>')), 'format', /HTML page/);
      await rejects(load(fixture('pickle.pt')), 'format', /a pickle/);
      await rejects(load(trickle((await bytesOf(name)).subarray(0, -9))), 'format', /truncated/);
      await rejects(load(new Response('', { status: 404 })), 'file', /answered 404/);
      await rejects(
        load(new ReadableStream({ pull: (stream) => stream.error(new Error('reset')) })),
        'file',
        /reset/,
      );
    }
    await rejects(io.saveNpy(zeros([1], { dtype: 'bfloat16' })), 'dtype', /^saveNpy: NumPy has no bfloat16/);
    await rejects(io.saveSafetensors({ a: 1 }), 'argument', /"a" is not a tensor/);
  },

  async 'what a header claims is not allocated'() {
    const before = stats().peakBytes;
    const bytes = withHeader({ x: { dtype: 'F32', shape: [3e7], data_offsets: [0, 12e7] } }, 5e6);
    for (const source of [bytes, trickle(bytes, 1e6)])
      await rejects(io.loadSafetensors(source), 'format', /truncated/);
    ok(stats().peakBytes <= Math.max(before, stats().bytesInUse + 5e6));
  },

  async 'a stream can be the target'() {
    const { readable, writable } = new TransformStream();
    const [tensors] = await Promise.all([
      io.loadSafetensors(readable),
      io.saveSafetensors(new Map([['x', tensor([1, 2])]]), writable),
    ]);
    await holds(tensors.x, [1, 2]);
  },

  async 'tensors need not be aligned in a file'() {
    const header = {
      byte: { dtype: 'U8', shape: [1], data_offsets: [0, 1] },
      wide: { dtype: 'F64', shape: [2], data_offsets: [1, 17] },
    };
    for (const padding of ['', 'x']) {
      const file = withHeader({ ...header, __metadata__: { padding } }, 17);
      file.set([7, ...new Uint8Array(Float64Array.of(0.1, -2).buffer)], file.length - 17);
      const { byte, wide } = await io.loadSafetensors(file);
      same([await byte.toArray(), await wide.toArray()], [[7], [0.1, -2]]);
    }
  },
};

export const longFiles = {
  async "a file that is larger than wasm's memory streams in"() {
    const [count, length] = [18, 2 ** 25];
    const entry = (index: number) => ({
      dtype: 'F64',
      shape: [length],
      data_offsets: [index, index + 1].map((at) => 8 * length * at),
    });
    function* pieces(): Generator<Uint8Array> {
      yield withHeader(Object.fromEntries(range(count, (index) => [index, entry(index)])));
      for (let index = 0; index < count; index++) {
        const piece = new Uint8Array(new Float64Array(length / 64).fill(index).buffer);
        for (let copy = 0; copy < 64; copy++) yield piece;
      }
    }
    const rest = pieces();
    const stream = new ReadableStream({
      pull(controller) {
        const { done, value } = rest.next();
        return done ? controller.close() : controller.enqueue(value);
      },
    });
    let last = { loaded: 0 };
    const tensors = await io.loadSafetensors(stream, {
      dtype: 'float32',
      onProgress: (progress) => {
        last = progress;
      },
    });
    ok(last.loaded > 2 ** 32 && stats().peakBytes < 0.6 * last.loaded);
    for (const index of range(count)) await holds(tensors[index].eq(index).all(), true);
    return { loaded: last.loaded, peakBytes: stats().peakBytes };
  },
};
