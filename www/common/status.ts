// The line in which a page says what it is doing, or what went wrong.

import { element } from './dom.ts';
import { Stopped } from './remote.ts';

export function setStatus(state: 'idle' | 'busy' | 'done' | 'failed', text: string): void {
  const status = element('#status');
  status.dataset.state = state;
  status.textContent = text;
}

/** Shows an error after `lead`. Work that was stopped on purpose is not one. */
export function showFailure(error: unknown, lead = ''): void {
  if (!(error instanceof Stopped)) setStatus('failed', `${lead}${(error as Error).message}`);
}
