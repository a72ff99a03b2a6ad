// Joins the editor, the examples and the runner.

import { element, make } from '../common/dom.ts';
import { type Lane, withLane } from '../common/lane.ts';
import { setStatus } from '../common/status.ts';
import { stored } from '../common/stored.ts';
import { Editor } from './editor.ts';
import { EXAMPLES } from './examples.ts';
import { showKernels } from './kernels.ts';
import { run, stop } from './runner.ts';
import type { Failure } from './worker.ts';

/** The menu's entry for what the visitor last edited, which outlasts a reload and a look at an example. */
const OWN = 'own';

const menu = element<HTMLSelectElement>('#examples');
const editor = new Editor(element('#editor'), start, keepDraft);
const own = new Option('Your program', OWN);
let draft = stored('program');
let lane: Lane | undefined;

function keepDraft(): void {
  draft = editor.code;
  stored('program', draft);
  menu.append(own);
  menu.value = OWN;
  history.replaceState(null, '', `#${OWN}`);
}

function showError({ name, message, line }: Failure, code: string): void {
  const at = line ?? (name === 'SyntaxError' ? editor.firstSyntaxError() : undefined);
  const quoted = at ? [make('pre', code.split('\n')[at - 1]?.trim() ?? '')] : [];
  element('#failure').append(
    make('strong', at ? `${name} on line ${at}` : name),
    make('p', message),
    ...quoted,
  );
  editor.mark(at, message);
}

async function start(): Promise<void> {
  if (!lane) return;
  const { code } = editor;
  element('#failure').replaceChildren();
  editor.mark();
  showKernels();
  const result = await run(lane.device, code);
  if (result) showKernels(result.kernels);
  if (result?.failure) showError(result.failure, code);
}

/** An example runs at once. The visitor's own program waits, since it may be one that never ends. */
function startExample(): void {
  if (menu.value !== OWN) start();
  else if (!stop()) setStatus('idle', 'Ready');
}

function load(): void {
  editor.code = EXAMPLES.get(menu.value)?.code ?? draft ?? '';
}

menu.append(
  ...[...EXAMPLES].map(([name, { title }]) => new Option(title, name)),
  ...(draft === null ? [] : [own]),
);
menu.value = location.hash.slice(1);
menu.selectedIndex = Math.max(0, menu.selectedIndex);
load();
showKernels();
menu.onchange = () => {
  history.replaceState(null, '', `#${menu.value}`);
  load();
  startExample();
};
element('#toggle').onclick = () => stop() || start();
withLane((chosen) => {
  lane = chosen;
  startExample();
});
