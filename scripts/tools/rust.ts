import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { output, root, run, toolsFolder } from './process.ts';

const TARGET = 'wasm32-unknown-unknown';
const CARGO_FUZZ = '0.13.2';

/** Has rustup add what the wasm build needs. That recompiles the standard library for threads, so it takes the source too. */
export function addWasmTarget(): void {
  const sysroot = output('rustc', ['--print', 'sysroot']);
  if (!sysroot) throw new Error('Rust is needed to build tenrec, and rustc is not on PATH');
  const lacks = (part: string) => !existsSync(join(sysroot, 'lib/rustlib', part));
  if (lacks(`${TARGET}/lib`)) run('rustup', ['target', 'add', TARGET]);
  if (lacks('src/rust/library')) run('rustup', ['component', 'add', 'rust-src']);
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
    run('cargo', [
      'install',
      `${crate}@${version}`,
      '--debug',
      '--config=profile.dev.debug=false',
      '--force',
      '--root',
      prefix,
      '--bin',
      name,
    ]);
  return program;
}
