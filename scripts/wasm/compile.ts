// Compiles the crate to wasm, and gives it JavaScript bindings.

import { writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { made } from '../tools/stamp.ts';
import { root, run, start, wasmBindgen } from '../tools.ts';
import { attributes } from './attributes.ts';
import { shrink } from './shrink.ts';

export interface Recipe {
  /** The instructions that it may use. */
  features: string[];
  /** Whether to compile quickly, for development, rather than for a small download. */
  quick: boolean;
}

/** How the small build is optimised. */
export interface Tuning {
  rustcFlags: string[];
  /** Functions are compiled for speed if their full names match one of these patterns, and none of those. */
  forSpeed: string[];
  forSize: string[];
}

const TARGET = 'wasm32-unknown-unknown';
/** Cargo only remembers the crate's last flags, so it would compile each pass again though these had not changed. */
const SOURCES = ['src', 'shaders', 'Cargo.toml', 'Cargo.lock', 'pkg.json', 'scripts/wasm'];

/** Threads share one memory, and each has its own thread-local storage. */
const LINKER = [
  ...['--shared-memory', '--import-memory', '--max-memory=4294967296'],
  // The stack comes first, and this keeps the addresses of constants to three bytes.
  '-zstack-size=786432',
  ...['__wasm_init_tls', '__tls_size', '__tls_align', '__tls_base'].map((name) => `--export=${name}`),
].map((flag) => `-Clink-arg=${flag}`);

/** For every crate, the standard library included: a panic is a bare trap. */
const SMALL = [
  '-Zunstable-options',
  '-Cpanic=immediate-abort',
  '-Zlocation-detail=none',
  '-Csymbol-mangling-version=v0',
];

/** At link time LLVM reads the attributes again, and remarks on each function that has been inlined since. */
const NOISE = /^Function in CSV file/;

const profileOf = ({ quick }: Recipe) => (quick ? 'wasm-quick' : 'wasm');

/** Each set of features has a folder of its own, or they would rebuild each other's dependencies. */
const folderOf = ({ features }: Recipe) => join(root, 'target', features.join('+'));

const pathOf = (recipe: Recipe, name: string) => join(folderOf(recipe), `${profileOf(recipe)}-${name}`);

/** Compiles the crate with these further flags of rustc's. */
function cargo(recipe: Recipe, flags: string[]): Promise<void> {
  const features = `-Ctarget-feature=${recipe.features.map((feature) => `+${feature}`)}`;
  const env = {
    // The standard library is only shipped without atomics, and compiling it is an unstable feature.
    RUSTC_BOOTSTRAP: '1',
    CARGO_TARGET_DIR: folderOf(recipe),
    RUSTFLAGS: [features, ...(recipe.quick ? [] : SMALL)].join(' '),
  };
  const args = [
    ...['rustc', '--locked', '--lib', '--crate-type=cdylib', '--features=js'],
    ...[`--target=${TARGET}`, `--profile=${profileOf(recipe)}`],
    ...['-Zbuild-std=std,panic_abort', '-Zbuild-std-features=optimize_for_size'],
  ];
  return start('cargo', [...args, '--', ...LINKER, ...flags], { env, noise: NOISE });
}

/** Writes `wasm_bg.wasm` and its glue to the folder `out`. */
function bind(linked: string, out: string, ...flags: string[]): void {
  const form = ['--target=web', '--omit-default-module-path', '--out-name=wasm'];
  run(wasmBindgen(), [linked, ...form, `--out-dir=${out}`, ...flags]);
}

/** The flags of the small build, from a first pass that only lists the functions. */
async function smallFlags(recipe: Recipe, { rustcFlags, forSpeed, forSize }: Tuning): Promise<string[]> {
  const listing = pathOf(recipe, 'functions.ll');
  const unoptimised = [
    '-Cno-prepopulate-passes',
    '-Clto=off',
    '-Zno-link',
    '-Cllvm-args=-fast-isel',
    '-Zfewer-names=yes',
  ];
  await cargo(recipe, [...rustcFlags, ...unoptimised, `--emit=llvm-ir=${listing}`]);
  const [fast, slow] = [new RegExp(forSpeed.join('|')), new RegExp(forSize.join('|'))];
  const lines = await attributes(listing, (name) => fast.test(name) && !slow.test(name));
  const file = pathOf(recipe, 'attributes.csv');
  writeFileSync(file, lines);
  // rustc would split a path at its spaces.
  return [...rustcFlags, `-Cllvm-args=-forceattrs-csv-path=${relative(root, file)}`];
}

/** Builds the library, and gives the folder that holds its module and glue. */
export function compile(recipe: Recipe, tuning: Tuning): Promise<string> {
  const [linked, out] = [
    join(folderOf(recipe), TARGET, profileOf(recipe), 'tenrec.wasm'),
    pathOf(recipe, 'library'),
  ];
  return made(out, SOURCES, async () => {
    await cargo(recipe, recipe.quick ? [] : await smallFlags(recipe, tuning));
    if (recipe.quick) return bind(linked, out);
    bind(linked, out, '--remove-name-section', '--remove-producers-section');
    await shrink(join(out, 'wasm_bg.wasm'), join(out, 'wasm.js'));
  });
}

/** Builds a module that only describes the binding table, so that the library need not carry that. */
export function compileTable(recipe: Recipe): Promise<string> {
  const [linked, out] = [pathOf(recipe, 'table.wasm'), pathOf(recipe, 'table')];
  return made(out, SOURCES, async () => {
    await cargo(recipe, ['--cfg=tenrec_table', '-Copt-level=0', `--emit=link=${linked}`]);
    bind(linked, out);
  });
}
