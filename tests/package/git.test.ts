// When npm builds the package. The manifest is the real one, with a stand-in for the build, which takes minutes.

import assert from 'node:assert/strict';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { root } from '../../scripts/tools.ts';
import { output, QUIETLY, scratch } from './project.ts';

const STAND_IN = `import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
  appendFileSync(process.env.BUILDS, 'built\\n');
  console.log('building');
  mkdirSync('pkg', { recursive: true });
  writeFileSync('pkg/index.js', 'console.log("imported")');`;

function newCheckout() {
  const [checkout, user] = [scratch(), scratch()];
  const { devDependencies: _, ...manifest } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  manifest.scripts.build = manifest.scripts.build.replace('node scripts/build.ts', 'node build.js');
  writeFileSync(join(checkout, 'package.json'), JSON.stringify(manifest));
  writeFileSync(join(checkout, 'build.js'), STAND_IN);
  cpSync(join(root, '.gitignore'), join(checkout, '.gitignore'));
  writeFileSync(join(user, 'package.json'), '{}');
  const log = join(user, 'builds');
  return {
    checkout,
    user,
    npm: (cwd, ...args) => output(cwd, ['npm', ...args, ...QUIETLY], { BUILDS: log }),
    builds: () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').length - 1 : 0),
  };
}

test('installing from a git URL builds it, once', async () => {
  const { checkout, user, npm, builds } = newCheckout();
  const git = [
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  for (const args of [['init'], ['add', '.'], ['commit', '--message=Start']])
    await output(checkout, [...git, ...args]);
  await npm(user, 'install', `git+file://${checkout}`);
  assert.equal(await output(user, [process.execPath, '-e', 'import("tenrec")']), 'imported\n');
  assert.equal(builds(), 1);
});

test("the checkout's own install builds nothing, and packing builds it once", async () => {
  const { checkout, npm, builds } = newCheckout();
  await npm(checkout, 'install');
  assert.equal(builds(), 0);
  const [{ files }] = JSON.parse(await npm(checkout, 'pack', '--json'));
  assert.ok(files.some(({ path }) => path === 'pkg/index.js'));
  assert.equal(builds(), 1);
});
