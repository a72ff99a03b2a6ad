import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import * as vite from 'vite';
import webpack from 'webpack';
import { launchChromium, PATIENCE_MS } from '../../scripts/browser.ts';
import { ISOLATED } from '../../scripts/isolation.ts';
import { checkLosses, newProject } from './project.ts';
import { html, serve } from './serve.ts';

const ANSWER = 'cpu 2,4,6; gpu 2,4,6';
const ENTRIES = ['page', 'with-worker', 'with-threads'];

const { folder } = await newProject();
const at = (...path) => join(folder, ...path);
const chromium = await launchChromium();
after(() => chromium.close());

for (const entry of [...ENTRIES, 'with-service-worker'])
  writeFileSync(at(`${entry}.html`), html(`./${entry}.js`));

// With no bundler, a worker names the package by its path, since import maps do not reach workers.
const plain = at('plain');
for (const file of ['ask.js', 'worker.js', 'node_modules/tenrec'])
  cpSync(at(file), join(plain, file), { recursive: true });
for (const entry of [...ENTRIES, 'with-service-worker'])
  for (const file of [`${entry}.html`, `${entry}.js`]) cpSync(at(file), join(plain, file));
const PATH = '/node_modules/tenrec/pkg/index.js';
for (const file of ['compute.js', 'threads.js'])
  writeFileSync(join(plain, file), readFileSync(at(file), 'utf8').replace('tenrec', PATH));

/** The first lines that a page logs. An error or a warning before then is a failure. */
async function logged(url, count = 1, beforeLoad = '') {
  const page = await chromium.newPage();
  await page.addInitScript(beforeLoad);
  const lines = [];
  let timer = null;
  return new Promise((resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`${url} logged only [${lines}]`)), PATIENCE_MS);
    page.on('pageerror', reject);
    page.on('console', (message) => {
      if (message.location().url.endsWith('/favicon.ico')) return;
      if (/error|warning/.test(message.type())) reject(new Error(message.text()));
      else if (message.type() === 'log' && lines.push(message.text()) === count) resolve(lines);
    });
    page.goto(url, { timeout: PATIENCE_MS }).catch(reject);
  }).finally(() => {
    clearTimeout(timer);
    return page.close();
  });
}

async function served(context, root, headers = (_path) => ISOLATED) {
  const { url, close } = await serve(root, headers);
  context.after(close);
  return url;
}

async function checkEntries(url, entries = ENTRIES) {
  for (const entry of entries) {
    const answer = entry === 'with-threads' ? '1,3,2 same' : ANSWER;
    assert.deepEqual(await logged(`${url}${entry}.html`), [answer], entry);
  }
}

test("a module script with an import map runs the README's example", async (context) => {
  const map = `<script type="importmap">${JSON.stringify({ imports: { tenrec: PATH } })}</script>`;
  writeFileSync(at('readme.html'), html('./readme.js', map));
  checkLosses(await logged(`${await served(context, folder, () => ({}))}readme.html`, 10));
});

test('a module worker', async (context) => checkEntries(await served(context, plain), ['with-worker']));

test('a service worker', async (context) =>
  checkEntries(await served(context, plain), ['with-service-worker']));

test("a policy that allows only 'self' and 'wasm-unsafe-eval'", async (context) => {
  const policy = () => ({ ...ISOLATED, 'content-security-policy': "default-src 'self' 'wasm-unsafe-eval'" });
  await checkEntries(await served(context, plain, policy));
});

test('a page that is not isolated, or may not start workers, has one thread', async (context) => {
  const [open, isolated] = [await served(context, plain, () => ({})), await served(context, plain)];
  assert.deepEqual(await logged(`${open}with-threads.html`), ['1,1,1 same']);
  const refused =
    'globalThis.Worker = class { constructor() { throw new DOMException("", "SecurityError"); } }';
  assert.deepEqual(await logged(`${isolated}with-threads.html`, 1, refused), ['1,1,1 same']);
});

test('the wasm compiles as it arrives, and still loads if it is served as another type', async (context) => {
  const url = await served(context, plain);
  assert.deepEqual(await logged(`${url}page.html`, 1, 'delete WebAssembly.compile'), [ANSWER]);
  const untyped = (path) => (path.endsWith('.wasm') ? { 'content-type': 'application/octet-stream' } : {});
  await checkEntries(await served(context, plain, untyped), ['page']);
});

test("Vite's dev server, which pre-bundles the package", async (context) => {
  const server = await vite.createServer({
    root: folder,
    configFile: false,
    logLevel: 'error',
    server: { port: 0, watch: null, headers: ISOLATED },
  });
  context.after(() => server.close());
  await checkEntries((await server.listen()).resolvedUrls.local[0]);
  assert.ok(server.environments.client.depsOptimizer.metadata.optimized.tenrec);
});

test('a Vite build, with no warning', async (context) => {
  const warnings = [];
  const warn = (message) => warnings.push(message);
  await vite.build({
    root: folder,
    configFile: false,
    logLevel: 'warn',
    customLogger: { ...vite.createLogger('error'), warn, warnOnce: warn },
    build: { outDir: 'vite', rolldownOptions: { input: ENTRIES.map((entry) => at(`${entry}.html`)) } },
  });
  assert.deepEqual(warnings, []);
  await checkEntries(await served(context, at('vite')));
});

test('a webpack build, with no warning but about size', async (context) => {
  const stats = await promisify(webpack)({
    context: folder,
    mode: 'production',
    entry: Object.fromEntries(ENTRIES.map((entry) => [entry, `./${entry}.js`])),
    output: { path: at('webpack') },
    performance: false,
  });
  assert.equal(stats.toString('errors-warnings').replace(/^webpack .*successfully.*/, ''), '');
  for (const entry of ENTRIES)
    writeFileSync(at('webpack', `${entry}.html`), html(`./${entry}.js`).replace(' type="module"', ''));
  await checkEntries(await served(context, at('webpack')));
});
