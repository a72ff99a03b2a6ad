import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { conda, condaStarted } from './conda.js';
import { type Env, output, root, run, searchFirst, toolsFolder } from './process.js';

const TARGET = 'wasm32-unknown-unknown';
const CONDA_RUST = '1.96';
/** The unstable flags of the wasm build are known to work from Rust 1.95 on. */
const OLDEST_MINOR = 95;
const CARGO_FUZZ = '0.13.2';

/** The threaded build recompiles the standard library, so it needs the source as well as the target. */
function systemRustTargetsWasm(): boolean {
  const sysroot = output('rustc', ['--print', 'sysroot']);
  if (!sysroot) return false;
  return [`${TARGET}/lib`, 'src/rust/library'].every((part) =>
    existsSync(join(sysroot, 'lib/rustlib', part)),
  );
}

function addWasmWithRustup(): boolean {
  console.error(`Asking rustup for ${TARGET} and rust-src`);
  return (
    output('rustup', ['target', 'add', TARGET]) !== undefined &&
    output('rustup', ['component', 'add', 'rust-src']) !== undefined &&
    systemRustTargetsWasm()
  );
}

/** The environment under which `cargo` and `cargo clippy` can target wasm. */
export function wasmRustEnv(): Env {
  const isRecent = Number(output('rustc', ['--version'])?.split('.')[1]) >= OLDEST_MINOR;
  if (isRecent && systemRustTargetsWasm()) return {};
  // A conda toolchain means that rustup failed before, and its failures can be slow.
  if (isRecent && !condaStarted('rust') && addWasmWithRustup()) return {};
  const packages = ['rust', `rust-std-${TARGET}`, 'rust-src'].map((name) => `${name}=${CONDA_RUST}`);
  return searchFirst('PATH', join(conda('rust', packages), 'bin'));
}

/** The path of the wasm-bindgen CLI, which only accepts modules built with its own version of the crate. */
export function wasmBindgen(): string {
  const lock = readFileSync(join(root, 'Cargo.lock'), 'utf8');
  const version = lock.match(/^name = "wasm-bindgen"\s+version = "(.+)"/m)?.[1];
  if (!version) throw new Error('Cargo.lock does not list wasm-bindgen');

  return installed('wasm-bindgen', 'wasm-bindgen-cli', version);
}

/** The path of cargo-fuzz. */
export const cargoFuzz = (): string => installed('cargo-fuzz', 'cargo-fuzz', CARGO_FUZZ);

/** The path of a crate's program, which is built unless that version of it is there. */
function installed(name: string, crate: string, version: string): string {
  const prefix = join(toolsFolder, name);
  const program = join(prefix, 'bin', name);
  if (output(program, ['--version'])?.split(' ')[1] !== version)
    run('cargo', ['install', `${crate}@${version}`, '--debug', '--force', '--root', prefix, '--bin', name]);
  return program;
}
