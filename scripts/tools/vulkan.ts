import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { machine } from 'node:os';
import { join } from 'node:path';
import { conda } from './conda.ts';
import { type Env, searchFirst } from './process.ts';

const LOADER = 'libvulkan.so.1';

/**
 * The environment that makes lavapipe, a software GPU, the only Vulkan device on Linux. It comes from
 * conda-forge because Debian 12's (Mesa 22) silently ends a shader's loops after 65,535 iterations.
 */
export function vulkanEnv(): Env {
  if (process.platform !== 'linux') return {};
  const prefix = conda('vulkan', ['mesa-lavapipe', 'libvulkan-loader']);

  // The loader gets a folder to itself: all of conda's `lib` would shadow the system's libraries.
  const loaderFolder = join(prefix, 'loader');
  if (!existsSync(join(loaderFolder, LOADER))) {
    mkdirSync(loaderFolder, { recursive: true });
    symlinkSync(join('../lib', LOADER), join(loaderFolder, LOADER));
  }
  return {
    VK_DRIVER_FILES: join(prefix, `share/vulkan/icd.d/lvp_icd.${machine()}.json`),
    ...searchFirst('LD_LIBRARY_PATH', loaderFolder),
  };
}
