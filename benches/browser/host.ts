import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Browser } from 'playwright-core';
import { createServer } from 'vite';
import { modelFile } from '../../examples/models/hub.ts';
import { launchChromium } from '../../scripts/browser.ts';
import { ISOLATED } from '../../scripts/isolation.ts';
import { modelsPlugin } from '../../scripts/models.ts';
import { root, run } from '../../scripts/tools.ts';
import { type Defer, type Host, isPeer, LIMIT, type Runner, SUBJECT } from '../host.ts';
import { pythonProgram } from '../native/child.ts';
import { startLimit } from '../native/host.ts';
import type { Row } from '../rows.ts';

const folder = join(root, 'benches');

/** The peers that Vite has to bundle. Those that the site compares are among the repository's own packages. */
const PEERS = [
  '@jax-js/jax',
  '@tensorflow/tfjs-backend-wasm',
  '@tensorflow/tfjs-core',
  '@tensorflow/tfjs-core/dist/register_all_gradients',
  'numpy-ts',
];

async function serve(withPeers: boolean, threads: number, defer: Defer): Promise<string> {
  const server = await createServer({
    configFile: false,
    root: join(folder, 'browser'),
    plugins: [modelsPlugin],
    logLevel: 'warn',
    // A dependency that Vite found late would make it reload the page.
    optimizeDeps: { noDiscovery: true, include: withPeers ? PEERS : [] },
    server: {
      port: 0,
      hmr: false,
      watch: null,
      fs: { allow: [root] },
      headers: threads > 1 ? ISOLATED : {},
    },
  });
  defer(() => server.close());
  const url = (await server.listen()).resolvedUrls?.local[0];
  if (!url) throw new Error('Vite is not listening');
  return url;
}

/** Has PyTorch save a model for onnxruntime-web beside its weights, so that every library runs the same graph. */
async function exportModel({ operation, model }: Row): Promise<void> {
  if (model === undefined || !['resnet', 'gpt2'].includes(operation)) return;
  const weights = await modelFile(model, 'model.safetensors');
  const target = join(dirname(weights), 'exported.onnx');
  if (existsSync(target)) return;
  const [python = '', script = ''] = pythonProgram('export.py', true);
  run(python, ['-B', script, operation, weights, target]);
}

async function openPage(chromium: Browser, url: string, library: string, threads: number): Promise<Runner> {
  const page = await chromium.newPage();
  page.on('pageerror', (error) => console.error(`${library}: ${error.message}`));
  await page.goto(url);
  const runner = await page.evaluateHandle((args) => window.startRunner(...args), [
    library,
    threads,
  ] as const);
  return {
    async prepare(row) {
      if (library === 'onnxruntime-web') await exportModel(row);
      return runner.evaluate((remote, row) => remote.prepare(row), row);
    },
    time: (calls) => runner.evaluate((remote, calls) => remote.time(calls), calls),
    read: () => runner.evaluate((remote) => remote.read()),
  };
}

/** Each library's wasm backend, in a Chromium page of its own. */
export const browser: Host = {
  libraries: [SUBJECT, 'jax-js', 'jax-js-jit', 'tfjs', 'numpy-ts', 'onnxruntime-web', LIMIT],
  ratioToEachPeer: false,
  async start(libraries, threads, defer) {
    const withPeers = libraries.some(isPeer);
    if (withPeers)
      run('npm', ['install', '--no-audit', '--no-fund', '--ignore-scripts', '--loglevel=error'], {
        cwd: folder,
      });
    const url = await serve(withPeers, threads, defer);
    const chromium = await launchChromium();
    defer(() => chromium.close());
    const runners = new Map<string, Runner>();
    for (const library of libraries) {
      const runner =
        library === LIMIT
          ? startLimit('wasm', threads, defer)
          : await openPage(chromium, url, library, threads);
      runners.set(library, runner);
    }
    return runners;
  },
};
