import { arange, fromImage, init, meshgrid, nn } from 'tenrec';
import { optim, randint, randn, stack } from 'tenrec';

await init(); // A GPU if there is one, or else the CPU.
const colours = (await fromImage(await photo(180))).div(255);
const places = stack(meshgrid([arange(120), arange(180)]), 2);
const waves = places.matmul(randn([2, 128]).div(6)).add(arange(128)).sin();
const [x, y] = [waves.view([-1, 128]), colours.view([-1, 3])];

// A network learns the colour at each place.
const model = new nn.Sequential(
  new nn.Linear(128, 96), new nn.ReLU(),
  new nn.Linear(96, 96), new nn.ReLU(),
  new nn.Linear(96, 3),
);
const adam = new optim.Adam(model.parameters(), { lr: 0.005 });

for (let step = 0; step <= 500; step++) {
  const rows = randint(x.length, [768]);
  adam.zeroGrad();
  nn.functional.mseLoss(model.forward(x.get(rows)), y.get(rows)).backward();
  adam.step(); // No dispose, no tidy, no jit.
  if (step % 10 === 0) await show(model.forward(waves), 'Its painting');
}
