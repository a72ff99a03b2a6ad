// Makes a folder that tests and times the GPU lane on a Linux machine with only a driver, Python and PyTorch.

import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { conda } from '../../../scripts/tools/conda.ts';
import { root, run } from '../../../scripts/tools.ts';

const KIT = join(root, 'target/gpu-kit');
/** The Vulkan loader, and what NVIDIA's driver loads even with no display. A server may have none of them. */
const PACKAGES = ['libvulkan-loader', 'libegl', 'xorg-libxext'];
const LIBRARIES = /^lib(vulkan|EGL|GLdispatch|X11|Xext|xcb|Xau|Xdmcp)\.so\.\d+$/;

/** Builds one of the crate's programs, and puts it in the kit as `name`, stripped and compressed. */
function pack(name: string, target: string, profile: string): void {
  const args = [
    'build',
    '--locked',
    target,
    `--profile=${profile}`,
    '--message-format=json-render-diagnostics',
  ];
  const messages = execFileSync('cargo', args, {
    cwd: root,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const built = messages.trim().split('\n');
  const program: string = built.map((line) => JSON.parse(line).executable).findLast(Boolean);
  run('strip', ['-o', join(KIT, name), program]);
  run('xz', ['-1', join(KIT, name)]);
}

if (process.platform !== 'linux') throw new Error('The kit is built on Linux, for Linux');
const { values } = parseArgs({ options: { dev: { type: 'boolean', default: false } } });
rmSync(KIT, { recursive: true, force: true });
mkdirSync(KIT, { recursive: true });

// The tests keep their debug assertions.
pack('tests', '--test=rust', 'dev');
pack('server', '--bench=gpu', values.dev ? 'dev' : 'release');
const libraries = join(conda('gpu-kit', PACKAGES), 'lib');
for (const file of readdirSync(libraries).filter((name) => LIBRARIES.test(name)))
  cpSync(join(libraries, file), join(KIT, 'lib', file), { dereference: true });
for (const file of ['run.py', 'compare.py', 'rows.py'])
  cpSync(join(root, 'benches/gpu/kit', file), join(KIT, file));
cpSync(join(root, 'tests/fixtures'), join(KIT, 'tests/fixtures'), { recursive: true });
console.log(`Copy ${KIT} to the machine with the GPU, and there run: python3 gpu-kit/run.py`);
