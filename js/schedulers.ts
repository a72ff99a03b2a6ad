export * from './generated/optim.lrScheduler.ts';
export { LRScheduler } from './lrscheduler.ts';
