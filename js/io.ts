export { loadCheckpoint, type Stateful, saveCheckpoint } from './io/checkpoint.ts';
export type { Source } from './io/feed.ts';
export {
  type LoadOptions,
  loadMetadata,
  loadNpy,
  loadNpz,
  loadSafetensors,
  type Progress,
} from './io/load.ts';
export { type SaveOptions, saveNpy, saveNpz, saveSafetensors } from './io/save.ts';
export type { Target } from './io/sink.ts';
