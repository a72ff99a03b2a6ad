// The long forms of the tests, on the package that `npm run build` has just made.

import { chromium, run, vulkanEnv } from './tools.ts';

// The library's own tests compile all of it again, which is too slow for the quick run.
run('cargo', ['test', '--locked', '--lib']);

// Several of them measure the memory of the whole process, or fill it.
run('cargo', ['test', '--locked', '--test=rust', '--', '--ignored', '--test-threads=1', 'long'], {
  env: { ...vulkanEnv(), TENREC_DEVICE: 'gpu' },
});

// This setting chooses the suite's long groups.
const files = ['tests/js/node.test.ts', 'tests/js/chromium.test.ts'];
run('node', ['--test', '--test-concurrency=1', '--test-reporter=spec', ...files], {
  env: { CHROMIUM: chromium(), TENREC_TESTS: 'long' },
});
