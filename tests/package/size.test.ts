// The budget is a test and not a part of the build, where another compiler's few more bytes would stop a user's install.

import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { brotliCompressSync } from 'node:zlib';
import { root } from '../../scripts/tools.ts';

const { variants, maxBrotliBytes } = JSON.parse(readFileSync(join(root, 'pkg.json'), 'utf8'));
const scripts = readdirSync(join(root, 'pkg')).filter((file) => file.endsWith('.js'));
const size = (file) => brotliCompressSync(readFileSync(join(root, 'pkg', file))).length;

for (const { file } of variants) {
  test(`${file} and every script are within the budget in pkg.json`, (context) => {
    const total = [file, ...scripts].reduce((sum, part) => sum + size(part), 0);
    context.diagnostic(`${total} bytes after brotli`);
    assert.ok(total <= maxBrotliBytes, `${total} bytes are over ${maxBrotliBytes}`);
  });
}
