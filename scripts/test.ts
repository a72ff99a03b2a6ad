// Every check, on the package that `npm run build` has just made. The quick ones go first.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { chromium, root, run, start, vulkanEnv } from './tools.ts';

const DENY = ['--', '--deny', 'warnings'];

run('npx', ['biome', 'ci', '--error-on-warnings', '--colors=off']);
run('npx', ['tsc', '--project', '.']);
run('cargo', ['fmt', '--check']);
run('cargo', ['fmt', '--check', '--all', '--manifest-path=benches/native/Cargo.toml']);
run('cargo', ['fmt', '--check', '--manifest-path=fuzz/Cargo.toml']);

async function natively(): Promise<void> {
  await start('cargo', ['clippy', '--locked', '--all-targets', ...DENY]);
  await start('cargo', ['clippy', '--locked', '--no-default-features', ...DENY]);

  // With this setting, a missing GPU fails the tests rather than leaving their GPU halves out.
  const onGpu = { ...vulkanEnv(), TENREC_DEVICE: 'gpu' };
  await start('cargo', ['test', '--locked'], { env: onGpu });
  // The CPU kernels that this processor would not choose. Elsewhere than on x86-64, the setting does nothing.
  for (const simd of ['avx2', 'sse2']) {
    await start('cargo', ['test', '--locked', '--test=rust', '--', 'routines', 'maths', 'halves', 'fusion'], {
      env: { ...onGpu, TENREC_SIMD: simd },
    });
  }
  // These examples check their own results.
  for (const example of ['mnist', 'pca', 'fractional']) {
    for (const env of [{ TENREC_DEVICE: 'cpu' }, onGpu])
      await start('cargo', ['run', '--locked', `--example=${example}`], { env });
  }
}

async function inWasm(): Promise<void> {
  // As in the small build, whose errors differ.
  await start(
    'cargo',
    [
      'clippy',
      '--locked',
      '--features=js',
      '--target=wasm32-unknown-unknown',
      ...DENY,
      '--cfg=tenrec_compact',
    ],
    {
      env: {
        CARGO_TARGET_DIR: join(root, 'target/simd128'),
        RUSTFLAGS: '-Ctarget-feature=+simd128',
      },
    },
  );

  for (const example of ['cnn', 'pca', 'fractional', 'embed'])
    await start('node', [`examples/${example}.ts`]);

  const files = ['tests/js', 'tests/package', 'tests/site', 'tests/docs'].flatMap((folder) =>
    readdirSync(join(root, folder)).flatMap((file) =>
      file.endsWith('.test.ts') ? [`${folder}/${file}`] : [],
    ),
  );
  await start('node', ['--test', '--test-concurrency=1', '--test-reporter=spec', ...files], {
    env: { CHROMIUM: chromium() },
  });
}

// Each often keeps only one core busy. Both end before a failure is reported, so that nothing is left running.
for (const outcome of await Promise.allSettled([natively(), inWasm()]))
  if (outcome.status === 'rejected') throw outcome.reason;
