import { arange, fft, init, randn } from 'tenrec';

await init();
const t = arange(512).div(512);
const tone = (hertz) => t.mul(2 * Math.PI * hertz).sin();
const noise = randn([512], { seed: 1 }).mul(0.6);
const noisy = tone(4).add(tone(11).div(2)).add(noise);

// Keep only the frequencies that stand out from the noise.
const spectrum = fft.rfft(noisy);
const strong = spectrum.abs().gt(60);
const cleaned = fft.irfft(spectrum.mul(strong));

console.log('found, in hertz:', (await strong.nonzero()).flatten());
await plot({ noisy, cleaned }, { x: t, title: 'Two tones in noise' });
await plot(spectrum.abs().slice(0, 60), { title: 'The spectrum' });
