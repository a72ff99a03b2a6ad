// What only Node can do with files: paths, and a server of the test's own.

import assert from 'node:assert/strict';
import { lstat, mkdtemp, readdir, readFile, rm, symlink } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { init, io, tensor } from 'tenrec';

await init({ device: 'cpu' });
const folder = await mkdtemp(join(tmpdir(), 'tenrec-'));
after(() => rm(folder, { recursive: true }));

test('Node: a save that fails leaves the old file, and nothing else', async () => {
  const [path, link] = [join(folder, 'a.npz'), join(folder, 'link')];
  await io.saveNpz({ a: tensor([1]) }, path);
  await assert.rejects(io.saveNpz({ a: tensor([2]), b: tensor([2]).bfloat16() }, path), { code: 'dtype' });
  assert.deepEqual([await (await io.loadNpz(path)).a.item(), await readdir(folder)], [1, ['a.npz']]);

  await symlink(path, link);
  await io.saveNpz({ a: tensor([3]) }, link);
  assert.deepEqual(
    [await (await io.loadNpz(path)).a.item(), (await lstat(link)).isSymbolicLink()],
    [3, true],
  );
  for (const call of [io.loadNpy, (path) => io.saveNpy(tensor(1), path)])
    await assert.rejects(call(join(folder, 'no/b.npy')), { code: 'file', message: /no\/b.npy/ });
});

test('Node: shards are fetched beside the address of the index, and a broken download is named', async (context) => {
  const server = createServer(async ({ url }, response) => {
    const [, route, name] = url.split('/');
    if (route === 'repo') return response.writeHead(302, { location: `/blob/${btoa(name)}` }).end();
    const bytes = await readFile(
      new URL(`../fixtures/files/${route === 'blob' ? atob(name) : name}`, import.meta.url),
    );
    response.writeHead(200, { 'content-length': bytes.length });
    return route === 'blob'
      ? response.end(bytes)
      : response.write(bytes.subarray(0, 99), () => response.destroy());
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  context.after(() => server.close().closeAllConnections());
  const site = `http://127.0.0.1:${server.address().port}`;
  const tensors = await io.loadSafetensors(`${site}/repo/model.safetensors.index.json`);
  assert.deepEqual(Object.keys(tensors), ['float16', 'float32', 'int32']);
  await assert.rejects(io.loadSafetensors(`${site}/cut/dtypes.safetensors`), {
    code: 'file',
    message: /broke off/,
  });
});
