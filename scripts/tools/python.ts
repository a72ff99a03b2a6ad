import { join } from 'node:path';
import { conda } from './conda.ts';

/** The path of a Python that has PyTorch and NumPy. ONNX would hold PyTorch back, so it has an environment of its own. */
export function python(withOnnx = false): string {
  // MKL is what PyTorch's own x86 wheels use, and exists for no other processor.
  const build = process.arch === 'x64' ? 'cpu_mkl*' : 'cpu*';
  const prefix = withOnnx
    ? conda('onnx', ['python=3.12', `pytorch=*=${build}`, 'numpy', 'onnx'])
    : conda('torch', [`pytorch>=2.14=${build}`, 'numpy']);
  return join(prefix, 'bin/python');
}
