export * from './generated/optim.lrScheduler.js';
export { LRScheduler } from './lrscheduler.js';
