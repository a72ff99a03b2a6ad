import assert from 'node:assert/strict';
import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { root, vulkanEnv } from '../../scripts/tools.ts';
import { checkLosses, newProject, output } from './project.ts';

const { folder, tarball, files } = await newProject();
const node = (args, env) => output(folder, [process.execPath, ...args], env);
const tool = (name, ...args) => output(root, [join(root, 'node_modules/.bin', name), ...args]);

/** The result of an async function's body, in a process that must then exit by itself. */
async function evaluate(body, env) {
  const source = `(async () => { ${body} })().then((result) => console.log(JSON.stringify(result)))`;
  return JSON.parse(await node(['--input-type=commonjs', '-e', source], env));
}

const started = (body, env) =>
  evaluate(
    `const { deviceInfo, init, ones } = await import('tenrec');
     const failure = (promise) => promise.then(() => null, ({ code, message }) => code + ' ' + message);
     ${body}`,
    env,
  );

test('the package holds its code, types, wasm and papers, and nothing else', () => {
  const papers = ['CHANGELOG.md', 'LICENSE', 'README.md', 'package.json'];
  assert.deepEqual(files.filter((file) => !/^pkg\/.*\.(d\.ts|js|wasm)$/.test(file)).sort(), papers);
});

test('publint finds nothing', async () => {
  assert.match(await tool('publint', tarball, '--strict'), /All good/);
});

test('arethetypeswrong finds nothing', () => tool('attw', tarball));

for (const [module, resolution, host] of [
  ['nodenext', 'nodenext', 'dom'],
  ['preserve', 'bundler', 'webworker'],
]) {
  test(`a wrong option or dtype does not compile, with ${resolution} resolution and the ${host} types`, async () => {
    const options = [
      '--module',
      module,
      '--moduleResolution',
      resolution,
      '--target',
      'es2022',
      '--lib',
      `es2022,${host}`,
    ];
    const tsc = join(root, 'node_modules/.bin/tsc');
    assert.equal(await output(folder, [tsc, '--noEmit', '--strict', ...options, 'types.mts']), '');
  });
}

test("the README's example runs", async () => {
  checkLosses((await node(['readme.js'])).trim().split('\n'));
});

test("a server's bundle that leaves the wasm and the worker behind finds them in node_modules", async () => {
  await tool(
    'rolldown',
    join(folder, 'readme.js'),
    '--platform=node',
    `--file=${join(folder, 'server/main.js')}`,
  );
  checkLosses((await node(['server/main.js'])).trim().split('\n'));
  await tool(
    'rolldown',
    join(folder, 'with-threads.js'),
    '--platform=node',
    `--file=${join(folder, 'server/main.js')}`,
  );
  assert.equal(await node(['server/main.js']), '1,3,2 same\n');
});

test('CommonJS imports it dynamically', async () => {
  assert.equal(await started('await init(); return ones([2, 3]).sum().item()'), 6);
});

test('importing it, as server rendering does, touches nothing', async () => {
  const body = `const touched = [];
    const watch = (target, name) => {
      const value = target[name];
      Object.defineProperty(target, name, { get: () => (touched.push(name), value), configurable: true });
    };
    for (const name of ['window', 'self', 'document', 'navigator', 'fetch', 'Worker', 'setTimeout', 'setInterval'])
      watch(globalThis, name);
    for (const name of ['validate', 'compile', 'instantiate', 'Module', 'Memory']) watch(WebAssembly, name);
    watch(process, 'getBuiltinModule');
    const before = Reflect.ownKeys(globalThis);
    const { init } = await import('tenrec');
    return [typeof init, ...touched, ...Reflect.ownKeys(globalThis).filter((key) => !before.includes(key))]`;
  assert.deepEqual(await evaluate(body), ['function']);
});

describe('threads in Node', () => {
  test('they change no result, and Node exits', async () => {
    assert.equal(await node(['with-threads.js']), '1,3,2 same\n');
  });

  test('by default there is one for each core, up to eight', async () => {
    const body = 'await Promise.all([init(), init()]); return deviceInfo().threads';
    assert.equal(await started(body), Math.min(availableParallelism(), 8));
  });

  test('a failed load leaves none behind, and the next one starts them', async () => {
    const body = `const first = await failure(init({ threads: 2, wasmUrl: 'missing.wasm' }));
      await init({ threads: 2 });
      return [first.slice(0, 20), deviceInfo().threads]`;
    assert.deepEqual(await started(body), ['init init: could not', 2]);
  });

  test('without their script there is one', async (context) => {
    const script = join(folder, 'node_modules/tenrec/pkg/worker.js');
    renameSync(script, `${script}.gone`);
    context.after(() => renameSync(`${script}.gone`, script));
    assert.equal(await node(['with-threads.js']), '1,1,1 same\n');
  });
});

describe('a GPU in Node', () => {
  const webgpu = join(folder, 'node_modules/webgpu');
  const attempts = `await init();
    return [deviceInfo().reason, await failure(init({ device: 'gpu' })), await failure(ones([1]).toDevice('gpu'))]`;

  /** The checkout has the package under another name, so that its other tests run without it. */
  function installDawn(context) {
    symlinkSync(join(root, 'node_modules/dawn'), webgpu);
    context.after(() => rmSync(webgpu));
  }

  test('without the webgpu package, it says how to get it', async () => {
    const advice = 'a GPU in Node needs the webgpu package: npm install webgpu';
    assert.deepEqual(await started(attempts), [
      advice,
      `device init: ${advice}`,
      `device toDevice: ${advice}`,
    ]);
  });

  test('with a broken one, it says why', async (context) => {
    mkdirSync(webgpu);
    context.after(() => rmSync(webgpu, { recursive: true }));
    writeFileSync(join(webgpu, 'index.js'), 'throw new Error("no binary for this platform")');
    for (const message of await started(attempts)) assert.match(message, /did not load: no binary/);
  });

  test("the README's example runs on it, and Node exits", async (context) => {
    installDawn(context);
    checkLosses((await node(['readme.js'], { ...vulkanEnv(), TENREC_DEVICE: 'gpu' })).trim().split('\n'));
  });

  test('toDevice opens it, even twice at once, and Node still does not look like a browser', async (context) => {
    installDawn(context);
    const body = `await init({ device: 'cpu' });
      const before = typeof navigator;
      const [x, y] = await Promise.all([ones([2]).toDevice('gpu'), ones([2]).toDevice('gpu')]);
      const traces = [typeof Window, typeof globalThis.navigator?.gpu, typeof navigator === before];
      return [x.device, await x.add(y).sum().item(), ...traces]`;
    assert.deepEqual(await started(body, vulkanEnv()), ['gpu', 4, 'undefined', 'undefined', true]);
  });

  test("it takes the program's own navigator.gpu, and leaves it there", async (context) => {
    installDawn(context);
    const body = `const dawn = (await import('webgpu')).create([]);
      let asked = false;
      globalThis.navigator ??= {};
      navigator.gpu = { requestAdapter: (options) => ((asked = true), dawn.requestAdapter(options)) };
      await init({ device: 'gpu' });
      return [await ones([2]).sum().item(), asked, typeof navigator.gpu]`;
    assert.deepEqual(await started(body, vulkanEnv()), [2, true, 'object']);
  });

  test('auto takes it unless it is a software one', async (context) => {
    installDawn(context);
    const body = `await init();
      const { device } = deviceInfo();
      await init({ device: 'gpu' });
      return [device, deviceInfo().adapter.software]`;
    const [device, software] = await started(body, vulkanEnv());
    assert.equal(device, software ? 'cpu' : 'gpu');
  });
});

test('with a stand-in for Deno, it reads no variable unasked', async () => {
  const body = `globalThis.Deno = { permissions: { querySync: () => ({ state: 'prompt' }) } };
    await init();
    return deviceInfo().device`;
  assert.equal(await started(body, { TENREC_DEVICE: 'tpu' }), 'cpu');
});
