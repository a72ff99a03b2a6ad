// The ways to give a page a file: its button, and a drop anywhere on it.

import { element } from './dom.ts';

export function onFile(use: (file: File) => void): void {
  const input = element<HTMLInputElement>('#file');
  const take = (files: FileList | null | undefined) =>
    files?.[0] && !input.matches(':disabled') && use(files[0]);
  const hover = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    document.body.classList.toggle('dropping', event.type === 'dragover');
  };
  input.onchange = () => {
    take(input.files);
    // So that the same file can be chosen again.
    input.value = '';
  };
  for (const type of ['dragover', 'dragleave', 'drop'] as const) addEventListener(type, hover);
  addEventListener('drop', ({ dataTransfer }) => take(dataTransfer?.files));
}
