// Builds the site as `npm start` does, and visits it in two browsers: one with WebGPU on an isolated page, and one
// with neither. With SCREENSHOTS=folder, each page's result is pictured there at both widths and in both schemes.

import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, describe, test } from 'node:test';
import type { Browser, Page } from 'playwright-core';
import { build, type PreviewServer, preview } from 'vite';
import { launchChromium, PATIENCE_MS } from '../../scripts/browser.ts';
import { modelsPlugin } from '../../scripts/models.ts';
import { root } from '../../scripts/tools.ts';
import config from '../../www/vite.config.ts';

export type Lane = 'CPU' | 'GPU';
export const LANES: Lane[] = ['CPU', 'GPU'];
export const HUB = 'https://huggingface.co/';
/** Text that would add an element, and throw, if it were ever taken for HTML. */
export const MARKUP = '<img id=injected src=x onerror=fail()>';

/** No name but the site's own resolves, whatever a page asks for. */
const CONFINED = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost'];
const NO_WEBGPU = ['--disable-gpu', '--disable-software-rasterizer'];

const outDir = mkdtempSync(join(tmpdir(), 'tenrec-site-'));
const common = { root: join(root, 'www'), logLevel: 'error' } as const;
await build({ ...common, build: { outDir } });

async function start(lane: Lane): Promise<{ server: PreviewServer; browser: Browser }> {
  const headers = lane === 'GPU' ? config.preview?.headers : {};
  const server = await preview({
    ...common,
    configFile: false,
    appType: 'mpa',
    base: '/any/folder/',
    plugins: [modelsPlugin],
    build: { outDir },
    preview: { port: 0, cors: true, headers },
  });
  after(() => server.close());
  const browser = await launchChromium([...CONFINED, ...(lane === 'GPU' ? [] : NO_WEBGPU)]);
  after(() => browser.close());
  return { server, browser };
}

const hosts = { CPU: await start('CPU'), GPU: await start('GPU') };
after(() => rmSync(outDir, { recursive: true }));

export interface Visit {
  page: Page;
  /** Uncaught errors, and the console's errors and warnings. None may be left at the end. */
  problems: string[];
  /** The addresses that the page and its workers asked for. */
  requests: string[];
  /** Waits for the status line, and fails at once if that shows another failure. */
  status(expected: RegExp): Promise<void>;
  /** Presses a button from the keyboard. */
  press(name: string): Promise<void>;
  /** Checks that the page fits a phone and a desktop. */
  look(name: string): Promise<void>;
}

type Body = (visit: Visit) => Promise<void>;

const planned: Record<Lane, (() => unknown)[]> = { CPU: [], GPU: [] };

async function status(page: Page, expected: RegExp): Promise<void> {
  const shown = await page.waitForFunction(
    (pattern) => {
      const { textContent, dataset } = document.querySelector('#status') as HTMLElement;
      return (pattern.test(textContent) || dataset.state === 'failed') && textContent;
    },
    expected,
    { polling: 50 },
  );
  assert.match(`${await shown.jsonValue()}`, expected);
}

async function look(page: Page, name: string): Promise<void> {
  const folder = process.env.SCREENSHOTS;
  for (const width of [360, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    assert.equal(await page.evaluate('document.documentElement.scrollWidth'), width, 'it scrolls sideways');
    for (const colorScheme of folder ? (['dark', 'light'] as const) : []) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${folder}/${name}-${width}-${colorScheme}.png`, fullPage: true });
    }
  }
}

async function run(path: string, lane: Lane, body: Body): Promise<void> {
  const { server, browser } = hosts[lane];
  const origin = server.resolvedUrls?.local[0] ?? '';
  const models = new URL('/models/', origin).href;
  const context = await browser.newContext({
    // Without a real GPU, even a small animation keeps a core busy.
    reducedMotion: 'reduce',
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  const [problems, requests] = [[] as string[], [] as string[]];
  context.setDefaultTimeout(PATIENCE_MS);
  context.on('request', (request) => requests.push(request.url()));
  await context.route(`${HUB}**`, (route) => {
    const location = route.request().url().replace(HUB, models).replace('/resolve/main', '');
    return route.fulfill({ status: 302, headers: { location, 'access-control-allow-origin': '*' } });
  });
  const page = await context.newPage();
  page.on('pageerror', (error) => problems.push(`${error}`));
  page.on('console', (message) => /error|warning/.test(message.type()) && problems.push(message.text()));
  try {
    if (lane === 'GPU') await page.addInitScript(`sessionStorage.lane ??= 'gpu'`);
    await page.goto(origin + path);
    if (!path.startsWith('manual')) {
      await page.locator('#lanes:enabled, #status[data-state=failed]').waitFor();
      assert.doesNotMatch(await page.innerText('#status'), /could not/);
      assert.match(await page.innerText('#lane-detail'), lane === 'GPU' ? /^WebGPU/ : /^WebAssembly/);
      if (lane === 'CPU') assert.match(await page.innerText('#lane-note'), /^No GPU: \w+/);
      assert.equal(await page.getByRole('radio', { name: 'GPU' }).isEnabled(), lane === 'GPU');
    }
    await body({
      page,
      problems,
      requests,
      status: (expected) => status(page, expected),
      press: (name) => page.getByRole('button', { name, exact: true }).press('Enter'),
      look: (name) => look(page, `${name}-${lane}`),
    });
    assert.deepEqual(problems, []);
    assert.equal(await page.locator('#injected').count(), 0, 'text was taken for HTML');
    const allowed = [origin, 'blob:', 'data:', ...(path.startsWith('search') ? [HUB, models] : [])];
    assert.deepEqual(
      requests.filter((url) => !allowed.some((start) => url.startsWith(start))),
      [],
    );
  } finally {
    await context.close();
  }
}

/** Adds a test of one page, with `lane` chosen. The browser that it uses for the CPU has no WebGPU. */
export function visit(path: string, lane: Lane, title: string, body: Body): void {
  const name = `${path}, ${lane === 'GPU' ? 'on WebGPU' : 'without WebGPU'}: ${title}`;
  planned[lane].push(() => test(name, () => run(path, lane, body)));
}

/** The two browsers work side by side, since compiling shaders keeps only one core busy. */
export function runVisits(): void {
  describe('the site', { concurrency: 2 }, () => {
    for (const lane of LANES) {
      describe(lane, { concurrency: 1 }, () => {
        for (const add of planned[lane]) add();
      });
    }
  });
}

/** The number that an element's text starts with. */
export async function figure(page: Page, selector: string): Promise<number> {
  return Number.parseFloat(await page.innerText(selector));
}

export function waitForText(page: Page, selector: string, hasText: string | RegExp): Promise<void> {
  return page.locator(selector).filter({ hasText }).first().waitFor();
}
