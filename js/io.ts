export { loadCheckpoint, type Stateful, saveCheckpoint } from './io/checkpoint.js';
export type { Source } from './io/feed.js';
export {
  type LoadOptions,
  loadMetadata,
  loadNpy,
  loadNpz,
  loadSafetensors,
  type Progress,
} from './io/load.js';
export { type SaveOptions, saveNpy, saveNpz, saveSafetensors } from './io/save.js';
export type { Target } from './io/sink.js';
