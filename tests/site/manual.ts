import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../scripts/tools.ts';
import { MARKUP, visit, waitForText } from './visit.ts';

visit('manual.html', 'CPU', 'it lists every page of docs/, and their links lead somewhere', async (visit) => {
  const { page, look } = visit;
  const hrefs = (selector: string) =>
    page.$$eval(selector, (links: HTMLAnchorElement[]) => links.map((link) => link.href));
  await page.locator('main h1').waitFor();
  const listed = await hrefs('#contents a');
  assert.deepEqual(
    listed.map((url) => `${url.split('=')[1]}.md`).sort(),
    readdirSync(join(root, 'docs'))
      .filter((file) => file.endsWith('.md'))
      .sort(),
  );

  const [targets, links] = [new Set(listed), [] as string[]];
  for (const url of listed) {
    await page.goto(url);
    await page.locator('main h1').waitFor();
    for (const id of await page.$$eval('main [id]', (headings) => headings.map(({ id }) => id)))
      targets.add(`${url}#${id}`);
    links.push(...(await hrefs('main a:not([href^=http])')));
    await page.$$eval('main img', (images: HTMLImageElement[]) =>
      Promise.all(images.map((image) => image.decode())),
    );
    if (/started|porting/.test(url)) await look(`manual-${url.split('=')[1]}`);
  }
  assert.deepEqual(
    links.filter((link) => !targets.has(link)),
    [],
  );

  await page.goto(new URL(`?page=${encodeURIComponent(MARKUP)}`, page.url()).href);
  await waitForText(page, 'h1', 'No such page');
});
