import { withThreads } from './threads.js';

console.log(await withThreads());
