// Runs the program that the front page shows.

import { element } from '../common/dom.ts';
import { showSource } from '../common/highlight.ts';
import { withLane } from '../common/lane.ts';
import { setStatus } from '../common/status.ts';
import code from '../playground/examples/painter.js?raw';
import { run, stop } from '../playground/runner.ts';

showSource(code);
withLane(({ device, emulated }) => {
  const start = async () => {
    const failure = (await run(device, code))?.failure;
    if (failure) setStatus('failed', failure.message);
  };
  element('#toggle').onclick = () => stop() || start();
  stop();
  if (emulated || matchMedia('(prefers-reduced-motion)').matches) setStatus('idle', 'Ready');
  else start();
});
