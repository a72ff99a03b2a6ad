// Every check, on the package that `npm run build` has just made. The quick ones go first.

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { chromium, root, run, vulkanEnv, wasmRustEnv } from './tools.js';

const DENY = ['--', '--deny', 'warnings'];

run('npx', ['biome', 'ci', '--error-on-warnings', '--colors=off']);
run('npx', ['tsc', '--project', '.']);
run('cargo', ['fmt', '--check']);
run('cargo', ['fmt', '--check', '--all', '--manifest-path=benches/native/Cargo.toml']);
run('cargo', ['fmt', '--check', '--manifest-path=fuzz/Cargo.toml']);
run('cargo', ['clippy', '--locked', '--all-targets', ...DENY]);
run('cargo', ['clippy', '--locked', '--no-default-features', ...DENY]);
run('cargo', ['clippy', '--locked', '--features=js', '--target=wasm32-unknown-unknown', ...DENY], {
  env: {
    ...wasmRustEnv(),
    CARGO_TARGET_DIR: join(root, 'target/simd128'),
    RUSTFLAGS: '-Ctarget-feature=+simd128',
  },
});

// With this setting, a missing GPU fails the tests rather than leaving their GPU halves out.
const onGpu = { ...vulkanEnv(), TENREC_DEVICE: 'gpu' };
run('cargo', ['test', '--locked'], { env: onGpu });
// The CPU kernels that this processor would not choose. Elsewhere than on x86-64, the setting does nothing.
for (const simd of ['avx2', 'sse2']) {
  run('cargo', ['test', '--locked', '--test=rust', '--', 'routines', 'maths', 'halves', 'fusion'], {
    env: { ...onGpu, TENREC_SIMD: simd },
  });
}
// These examples check their own results.
for (const example of ['mnist', 'pca', 'fractional']) {
  for (const env of [{ TENREC_DEVICE: 'cpu' }, onGpu])
    run('cargo', ['run', '--locked', `--example=${example}`], { env });
}
for (const example of ['cnn', 'pca', 'fractional', 'embed']) run('npx', ['tsx', `examples/${example}.ts`]);

const files = ['tests/js', 'tests/package', 'tests/site', 'tests/docs'].flatMap((folder) =>
  readdirSync(join(root, folder)).flatMap((file) => (file.endsWith('.test.ts') ? [`${folder}/${file}`] : [])),
);
run('npx', ['tsx', '--test', '--test-concurrency=1', '--test-reporter=spec', ...files], {
  env: { CHROMIUM: chromium() },
});
