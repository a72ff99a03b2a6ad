import assert from 'node:assert/strict';
import { HUB, MARKUP, visit, waitForText } from './visit.ts';

const BEST = '#results li:first-child p';

visit('search.html', 'CPU', 'it downloads once, and finds by meaning', async (visit) => {
  const { page, requests, status, press, look } = visit;
  const downloads = () => requests.filter((url) => url.startsWith(HUB)).length;
  await status(/first search downloads/);
  await look('search-empty');
  assert.equal(downloads(), 0);
  await page.evaluate(`window.said = [];
    new MutationObserver((changes) => said.push(...changes.map((change) => change.addedNodes[0].data)))
      .observe(document.querySelector('#status'), { childList: true })`);
  await press('Search');
  await status(/Searched 20 sentences/);
  assert.match(await page.evaluate('said.join()'), /Downloading the model: [1-8]\d? of 91 MB/);
  assert.match(await page.innerText(BEST), /tenrec|Bats/);
  await look('search');
  await press('My computer is broken');
  await waitForText(page, BEST, 'laptop');

  await page.reload();
  await status(/nothing to download/);
  const buffer = Buffer.from(`A ${MARKUP} kitten purrs.\nTaxes are due in April.`);
  await page.setInputFiles('#file', { name: `${MARKUP}.txt`, mimeType: 'text/plain', buffer });
  await waitForText(page, '#about', `2 sentences from ${MARKUP}.txt`);
  await page.fill('#query', `${MARKUP} a cat`);
  await press('Search');
  await status(/Searched 2 sentences/);
  assert.equal(await page.innerText(BEST), `A ${MARKUP} kitten purrs.`);
  assert.equal(downloads(), 3);

  await press('Remove it from this browser');
  await status(/first search downloads/);
  await page.setInputFiles('#file', { name: MARKUP, mimeType: 'text/plain', buffer: Buffer.of(1, 0, 2) });
  await status(/^<img .* cannot be read as plain text/);
});

visit('search.html', 'CPU', 'it says why the model did not come', async (visit) => {
  const { page, problems, status, press, look } = visit;
  await page.route(`${HUB}**`, (route) => route.abort('internetdisconnected'));
  await press('Search');
  await status(/cannot be reached, and the model is not in this browser yet/);
  await look('search-offline');
  // Chromium reports a failed request whatever the page does.
  assert.ok(problems.splice(0).every((problem) => problem.includes('ERR_INTERNET_DISCONNECTED')));

  const headers = { 'access-control-allow-origin': '*' };
  await page.route(`${HUB}**`, (route) => route.fulfill({ headers, body: '<html>Log in</html>' }));
  await press('Search');
  await status(/tokenizer.json could not be loaded/);
  assert.deepEqual(await page.evaluate(`caches.open('tenrec-models').then((cache) => cache.keys())`), []);

  await page.route(`${HUB}**`, () => {});
  await press('Search');
  await press('Search');
  await press('Cancel');
  await status(/first search downloads/);
});

visit('search.html', 'GPU', 'it finds by meaning', async ({ page, status, press }) => {
  await page.fill('#text', 'Taxes\nKitten');
  await page.fill('#query', 'cat');
  await press('Search');
  await status(/Searched 2 sentences/);
  assert.equal(await page.innerText(BEST), 'Kitten');
});
