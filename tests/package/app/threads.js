import { deviceInfo, fft, init, linalg, nn, randn } from 'tenrec';

/** Work that is large enough to be shared, through each kind of kernel. */
async function results() {
  const [a, b] = [1, 2].map((seed) => randn([512, 768], { seed }));
  const images = a.view([2, 48, 64, 64]);
  const heads = a.view([1, 12, 512, 64]);
  const tensors = [
    a.matmul(b.T),
    a.mul(b).tanh(),
    a.sum(),
    a.sum(0),
    a.softmax(1),
    a.cumsum(1),
    a.sort(1)[0],
    fft.fft(a),
    linalg.inv(a.view([-1, 4, 4])),
    nn.functional.conv2d(images, randn([32, 48, 3, 3], { seed: 3 })),
    nn.functional.maxPool2d(images, 3),
    nn.functional.scaledDotProductAttention(heads, heads, heads),
  ];
  return Promise.all(tensors.map((tensor) => tensor.bytes()));
}

/** The threads that the CPU lane has when asked for one, three and two, and whether any result changed. */
export async function withThreads() {
  const [counts, runs] = [[], []];
  for (const threads of [1, 3, 2]) {
    // On a busy machine a worker can take longer to start than one call waits.
    for (let calls = 0; calls < 10; calls++) await init({ device: 'cpu', threads });
    counts.push(deviceInfo().threads);
    runs.push(await results());
  }
  const isSame = (bytes, index) => bytes.every((byte, at) => byte === runs[0][index][at]);
  return `${counts} ${runs.every((run) => run.every(isSame)) ? 'same' : 'different'}`;
}
