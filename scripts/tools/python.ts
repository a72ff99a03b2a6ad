import { join } from 'node:path';
import { conda } from './conda.ts';

/** The path of a Python that has PyTorch, NumPy and ONNX. */
export function python(): string {
  // MKL is what PyTorch's own x86 wheels use, and exists for no other processor.
  const pytorch = process.arch === 'x64' ? 'pytorch=*=cpu_mkl*' : 'pytorch=*=cpu*';
  return join(conda('torch', ['python=3.12', pytorch, 'numpy', 'onnx']), 'bin/python');
}
