// Runs searches, and shows their progress and results.

import source from '../../examples/models/minilm.js?raw';
import { bar, element, make } from '../common/dom.ts';
import { count, counted, duration, size } from '../common/format.ts';
import { showSource } from '../common/highlight.ts';
import { type Lane, withLane } from '../common/lane.ts';
import { coalesced, Remote } from '../common/remote.ts';
import { setStatus, showFailure } from '../common/status.ts';
import { sentences, watchCorpus } from './corpus.ts';
import { forget, isStored, WEIGHTS_BYTES } from './store.ts';
import SearchWorker from './worker.js?worker';
import type { api, Progress } from './worker.ts';

const SUGGESTIONS = [
  'I can’t sleep',
  'Inflation',
  'My computer is broken',
  'Something for dinner',
  'Outer space',
];

const remote = new Remote<typeof api>(SearchWorker);
const query = element<HTMLInputElement>('#query');
const meter = element<HTMLProgressElement>('#progress');
let lane: Lane;
/** Once the model is loaded, the results follow every change. Until then, nothing starts its download unasked. */
let live = false;
let cancelled = false;

function setBusy(text: string, share?: number): void {
  setStatus('busy', text);
  meter.hidden = element('#cancel').hidden = false;
  if (share === undefined) meter.removeAttribute('value');
  else meter.value = share;
}

function showProgress(progress: Progress, total: number): void {
  if (progress.stage === 'read')
    setBusy(
      `Reading your text: ${count(progress.done)} of ${counted(total, 'sentence')}`,
      progress.done / total,
    );
  else if (progress.loaded >= WEIGHTS_BYTES) setBusy('Loading the model…');
  else
    setBusy(
      `Downloading the model: ${Math.floor(progress.loaded / 1e6)} of ${Math.round(WEIGHTS_BYTES / 1e6)} MB`,
      progress.loaded / WEIGHTS_BYTES,
    );
}

async function showIdle(): Promise<void> {
  const stored = await isStored();
  element('#forget').hidden = !stored;
  setStatus(
    'idle',
    stored
      ? 'Ready. The model is in this browser already, so there is nothing to download.'
      : `Ready. The first search downloads the model, ${size(WEIGHTS_BYTES)}, from huggingface.co.`,
  );
}

const search = coalesced(async () => {
  // A search that was waiting its turn is cancelled too.
  if (cancelled) return;
  const [results, job] = [element('#results'), { device: lane.device, sentences, query: query.value.trim() }];
  const total = job.sentences.length;
  if (total === 0 || !job.query) {
    results.replaceChildren();
    return setStatus('idle', total === 0 ? 'Give it some text to search.' : 'Type something to look for.');
  }
  try {
    if (!live) setBusy('Loading the model…');
    const { matches, ms } = await remote.call('search', job, (progress) => showProgress(progress, total));
    live = true;
    results.replaceChildren(
      ...matches.map(({ sentence, cosine }) =>
        make('li', make('p', sentence), make('span.cosine', cosine.toFixed(2), bar(cosine))),
      ),
    );
    setStatus('done', `Searched ${counted(total, 'sentence')} in ${duration(ms)}`);
    element('#forget').hidden = !(await isStored());
  } catch (error) {
    showFailure(error);
  } finally {
    meter.hidden = element('#cancel').hidden = true;
  }
});

function unload(): void {
  remote.stop();
  live = false;
}

showSource(source);
watchCorpus(() => live && search());
query.oninput = () => live && search();
element('#form').onsubmit = (event) => {
  event.preventDefault();
  cancelled = false;
  search();
};
for (const suggestion of SUGGESTIONS) {
  element('#suggestions').appendChild(make('button', suggestion)).onclick = () => {
    query.value = suggestion;
  };
}
element('#cancel').onclick = () => {
  cancelled = true;
  unload();
  query.focus();
  showIdle();
};
element('#forget').onclick = () => {
  unload();
  forget().then(showIdle);
};
withLane((chosen) => {
  const again = live || !meter.hidden;
  lane = chosen;
  unload();
  if (again) search();
  else showIdle();
});
