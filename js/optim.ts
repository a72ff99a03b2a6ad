export * from './generated/optim.js';
export { Optimizer } from './optimizer.js';
