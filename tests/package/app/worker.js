import { compute } from './compute.js';

// This serves as a service worker too, which may not await at its top level.
self.addEventListener('message', (event) => {
  const answered = compute()
    .catch(String)
    .then((result) => event.ports[0].postMessage(result));
  event.waitUntil?.(answered);
});
