import * as plain from './generated/optim.ts';
import { withGroups } from './optimizer.ts';

export { type GroupOptions, type NewGroup, Optimizer, type ParamGroup, type Params } from './optimizer.ts';
export * as lrScheduler from './schedulers.ts';

/** Stochastic gradient descent, with optional momentum. */
export class SGD extends withGroups(plain.SGD) {}
/** Descent scaled by running estimates of each gradient's mean and mean square. */
export class Adam extends withGroups(plain.Adam) {}
/** Adam with weight decay that shrinks the parameters directly, and stays out of the running means. */
export class AdamW extends withGroups(plain.AdamW) {}
/** Descent scaled by a running estimate of each gradient's root mean square. */
export class RMSprop extends withGroups(plain.RMSprop) {}
