// The places where tests run: a page that Vite serves, and a Node process of their own.

import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createServer } from 'vite';
import { launchChromium, PATIENCE_MS } from '../../scripts/browser.ts';
import { modelsPlugin } from '../../scripts/models.ts';
import { casesFor } from './suite/index.ts';

/** Serves a folder, given relative to this one, to a new Chromium. */
export async function serveToChromium(folder, flags = []) {
  const server = await createServer({
    root: fileURLToPath(new URL(folder, import.meta.url)),
    logLevel: 'error',
    plugins: [modelsPlugin],
    server: { port: 0, watch: null, hmr: false },
  });
  await server.listen();
  const browser = await launchChromium(flags).catch((error) =>
    server.close().then(() => Promise.reject(error)),
  );
  return {
    /** A page, with a list that gathers its uncaught errors and its console's errors and warnings. */
    async open(beforeLoad) {
      const page = await browser.newPage();
      const problems = [];
      page.on('pageerror', (error) => problems.push(`${error}`));
      page.on('console', (message) => /error|warning/.test(message.type()) && problems.push(message.text()));
      if (beforeLoad) await page.addInitScript(beforeLoad);
      await page.goto(server.resolvedUrls.local[0], { timeout: PATIENCE_MS });
      return { page, problems };
    },
    close: () => Promise.all([browser.close(), server.close()]),
  };
}

/** Runs the body of an async function in a new process, in this folder, and gives its result. */
export async function inNewProcess(body, env = {}) {
  const source = `console.log(JSON.stringify((await (async () => { ${body} })()) ?? null))`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', source], {
    cwd: fileURLToPath(new URL('.', import.meta.url)),
    env: { ...process.env, TENREC_DEVICE: '', ...env },
  });
  return JSON.parse(stdout);
}

/** An expression that runs one case of the suite, in a page or a process. */
export const caseSource = (testCase) =>
  `import('./suite/index.ts').then((suite) => suite.runCase(${JSON.stringify(testCase)}))`;

export function registerSuite(host, device, run) {
  for (const testCase of casesFor(device, process.env.TENREC_TESTS === 'long')) {
    test(`${host}, ${device}: ${testCase.group}: ${testCase.name}`, async (context) => {
      const figures = await run(testCase);
      if (figures) context.diagnostic(JSON.stringify(figures));
    });
  }
}
