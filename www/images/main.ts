// Opens a picture, and keeps the two results in step with their controls.

import { chart } from '../common/chart.ts';
import { chosen, element, paint, setText } from '../common/dom.ts';
import { onFile } from '../common/files.ts';
import { duration, percent } from '../common/format.ts';
import { showSource } from '../common/highlight.ts';
import { type Lane, withLane } from '../common/lane.ts';
import { coalesced, Remote } from '../common/remote.ts';
import { setStatus, showFailure } from '../common/status.ts';
import { fetchSample } from './decode.ts';
import source from './picture.js?raw';
import ImagesWorker from './worker.js?worker';
import type { api } from './worker.ts';

/** The longest side that a picture keeps. An emulated GPU would take minutes over the larger. */
const [SIDE, EMULATED_SIDE] = [540, 48];
const MOST_RANK = 150;

const [rank, cutoff] = [element<HTMLInputElement>('#rank'), element<HTMLInputElement>('#cutoff')];
const canvas = (id: string) => element<HTMLCanvasElement>(`#${id}`);

type Opened = Awaited<ReturnType<typeof api.open>> & { file: File; remote: Remote<typeof api> };

let lane: Lane;
/** Each picture has a worker of its own, so the last one stays in use if the next cannot be opened. */
let opened: Opened | undefined;
let opening: Remote<typeof api> | undefined;

function showValues(values: Float32Array, kept: number): void {
  // Those of a flat picture are rounding errors, which would stretch the axis.
  const y = values.map((value) => Math.max(value, 1e-4 * (values[0] ?? 0)));
  const x = y.map((_, index) => index + 1);
  const series = [
    { name: 'Singular values kept', x, y: y.slice(0, kept) },
    { name: 'Dropped', x: x.slice(kept - 1), y: y.slice(kept - 1) },
  ];
  element('#values').replaceChildren(chart(series, { label: 'The singular values', log: true, x: [0] }));
}

async function compress({ remote, width, height, values }: Opened): Promise<void> {
  const kept = rank.valueAsNumber;
  const { image, error, ms } = await remote.call('compress', kept);
  paint(canvas('compressed'), image);
  setText('#compressed-caption', `Rank ${kept}, in ${duration(ms)}`);
  setText('#kept', percent((kept * (width + height + 1)) / (width * height)));
  setText('#error', percent(error));
  showValues(values, kept);
}

async function filter({ remote }: Opened): Promise<void> {
  const kind = chosen<Parameters<typeof api.filter>[0]['kind']>('kind');
  const { image, spectrum, ms } = await remote.call('filter', { kind, cutoff: cutoff.valueAsNumber });
  paint(canvas('filtered'), image);
  paint(canvas('spectrum'), spectrum);
  setText('#filtered-caption', `Filtered (${kind}), in ${duration(ms)}`);
}

const following = (redraw: (opened: Opened) => Promise<void>) =>
  coalesced(async () => opened && (await redraw(opened).catch(showFailure)));

function showSettings(): void {
  setText('#rank-value', rank.value);
  setText('#cutoff-value', cutoff.value);
}

async function open(file: File): Promise<void> {
  opening?.stop();
  const remote = new Remote<typeof api>(ImagesWorker);
  opening = remote;
  setStatus('busy', 'Taking it apart…');
  try {
    const job = { device: lane.device, file, side: lane.emulated ? EMULATED_SIDE : SIDE };
    const analysed = remote.call('open', job, (image) => {
      opened?.remote.stop();
      opened = undefined;
      for (const id of ['original', 'compressed', 'spectrum', 'filtered'])
        paint(canvas(id), id === 'original' ? image : new ImageData(image.width, image.height));
      setText('#name', `${file.name}, at ${image.width} × ${image.height}`);
    });
    const picture = { ...(await analysed), file, remote };
    opened = picture;
    opening = undefined;
    rank.max = `${Math.min(MOST_RANK, picture.values.length)}`;
    showSettings();
    for (const redraw of [compress, filter]) await redraw(picture);
    setStatus('done', `Three SVDs and three FFTs took ${duration(picture.ms)}`);
  } catch (error) {
    remote.stop();
    showFailure(error, `${file.name} could not be opened: `);
  }
}

const openSample = () => fetchSample().then(open, showFailure);

showSource(source);
element('#values').append(
  chart([], { label: 'No singular values yet', log: true, x: [0, 400], y: [0.1, 100] }),
);
onFile(open);
element('#sample').onclick = openSample;
addEventListener('input', showSettings);
rank.oninput = following(compress);
element('#filter').oninput = following(filter);
withLane((chosen) => {
  lane = chosen;
  if (opened) open(opened.file);
  else openSample();
});
