import { ask } from './ask.js';

await navigator.serviceWorker.register('./worker.js', { type: 'module' });
ask((await navigator.serviceWorker.ready).active);
