import fourier from './examples/fourier.js?raw';
import fusion from './examples/fusion.js?raw';
import gradients from './examples/gradients.js?raw';
import kernel from './examples/kernel.js?raw';
import mandelbrot from './examples/mandelbrot.js?raw';
import mistake from './examples/mistake.js?raw';
import painter from './examples/painter.js?raw';
import tensors from './examples/tensors.js?raw';

/** By the names that they have in the page's address. */
export const EXAMPLES = new Map([
  ['tensors', { title: 'First steps', code: tensors }],
  ['fusion', { title: 'Nine operations, one kernel', code: fusion }],
  ['gradients', { title: 'Gradients of gradients', code: gradients }],
  ['painter', { title: 'A network learns a photo', code: painter }],
  ['fourier', { title: 'Finding tones in noise', code: fourier }],
  ['mandelbrot', { title: 'Complex numbers', code: mandelbrot }],
  ['kernel', { title: 'Your own WGSL', code: kernel }],
  ['mistake', { title: 'A mistake', code: mistake }],
]);
