// Builds the package and runs every check. Failures are told again at the end.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import type { Env } from './tools/process.ts';
import { chromium, root, run, start, vulkanEnv } from './tools.ts';

const DENY = ['--', '--deny', 'warnings'];
const REPORT = join(root, 'target/javascript-tests.txt');

run('npx', ['biome', 'ci', '--error-on-warnings', '--colors=off']);
run('cargo', ['fmt', '--check']);
run('cargo', ['fmt', '--check', '--all', '--manifest-path=benches/native/Cargo.toml']);
run('cargo', ['fmt', '--check', '--manifest-path=fuzz/Cargo.toml']);

/** It yields, since a browser that is starved of time gives up on its work. */
async function natively(): Promise<void> {
  const cargo = (args: string[], env: Env = {}) => start('cargo', args, { env, yields: true });
  // With this setting, a missing GPU fails the tests rather than leaving their GPU halves out.
  const onGpu = { ...vulkanEnv(), TENREC_DEVICE: 'gpu' };
  const testing = {
    ...onGpu,
    // Most of the tests' time goes to compiling shaders that run once, so lavapipe is not to optimise them.
    GALLIVM_PERF: 'nopt',
    // A test that waits for a shared GPU leaves its core idle.
    RUST_TEST_THREADS: `${availableParallelism() + 1}`,
  };
  for (const target of ['--test=rust', '--doc']) await cargo(['test', '--locked', target], testing);
  // The CPU kernels that this processor would not choose. Elsewhere than on x86-64, the setting does nothing.
  for (const simd of ['avx2', 'sse2']) {
    const filters = ['routines', 'maths', 'halves', 'fusion'];
    await cargo(['test', '--locked', '--test=rust', '--', ...filters], { ...testing, TENREC_SIMD: simd });
  }
  // These examples check their own results.
  for (const example of ['mnist', 'pca', 'fractional']) {
    for (const env of [{ TENREC_DEVICE: 'cpu' }, onGpu])
      await cargo(['run', '--locked', `--example=${example}`], env);
  }
}

async function lint(): Promise<void> {
  await start('npx', ['tsc', '--project', '.']);
  // A folder of its own, or it would wait for the native build.
  const env = { CARGO_TARGET_DIR: join(root, 'target/clippy') };
  const clippy = (args: string[], more: Env = {}) =>
    start('cargo', ['clippy', '--locked', ...args], { env: { ...env, ...more } });
  await clippy(['--all-targets', ...DENY]);
  await clippy(['--no-default-features', ...DENY]);
  // As in the small build, whose errors differ.
  await clippy(['--features=js', '--target=wasm32-unknown-unknown', ...DENY, '--cfg=tenrec_compact'], {
    CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS: '-Ctarget-feature=+simd128',
  });
}

async function inWasm(): Promise<void> {
  await start('node', ['scripts/build.ts']);
  for (const example of ['cnn', 'pca', 'fractional', 'embed'])
    await start('node', [`examples/${example}.ts`]);

  const files = ['tests/js', 'tests/package', 'tests/site', 'tests/docs'].flatMap((folder) =>
    readdirSync(join(root, folder)).flatMap((file) =>
      file.endsWith('.test.ts') ? [`${folder}/${file}`] : [],
    ),
  );
  // The second report has a dot for each test that passes, and the whole of each failure.
  const reports = [
    ...['--test-reporter=spec', '--test-reporter-destination=stdout'],
    ...['--test-reporter=dot', `--test-reporter-destination=${REPORT}`],
  ];
  await start('node', ['--test', '--test-concurrency=1', ...reports, ...files], {
    env: { CHROMIUM: chromium() },
  });
}

mkdirSync(join(root, 'target'), { recursive: true });
rmSync(REPORT, { force: true });
// Each often keeps only one core busy. Both end before a failure is reported, so that nothing is left running.
const outcomes = await Promise.allSettled([inWasm().then(lint), natively()]);
const failures = outcomes.flatMap((outcome) => (outcome.status === 'rejected' ? [outcome.reason] : []));
if (failures.length > 0) {
  if (existsSync(REPORT)) console.error(readFileSync(REPORT, 'utf8'));
  for (const failure of failures) console.error(`${failure}`);
  process.exitCode = 1;
}
