import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { serveToChromium } from './harness.ts';
import { page as cases } from './suite/platform.ts';

// Without a display, Chromium can only share pictures with WebGPU if it composites on the same software GPU.
const COMPOSITING = [
  '--enable-features=Vulkan',
  '--use-vulkan=swiftshader',
  '--use-angle=swiftshader',
  '--use-webgpu-adapter=swiftshader',
];

const site = await serveToChromium('.', COMPOSITING);
after(site.close);
const { page, problems } = await site.open();
await page.evaluate(`import('./suite/library.ts').then(({ init }) => init({ device: 'gpu' }))`);

for (const name of Object.keys(cases)) {
  test(`Chromium, gpu: ${name}`, async () => {
    await page.evaluate(`import('./suite/platform.ts').then(({ page }) => page[${JSON.stringify(name)}]())`);
    assert.deepEqual(problems.splice(0), []);
  });
}
