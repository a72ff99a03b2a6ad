// Trains one network, and then keeps it to read what is drawn.

import { cat, type Device, init, type Tensor, tensor } from 'tenrec';
import { expose } from '../common/expose.ts';
import { HELD_OUT, PIXELS, RECORD } from './digits.ts';
import { DigitReader, type networks } from './train.ts';

const TESTS_AN_EPOCH = 4;
/** On the CPU a read resolves at once, so messages only get in if the loop makes room for them this often. */
const LISTEN_MS = 50;

export interface Job {
  device: Device;
  digits: Uint8Array;
  network: keyof typeof networks;
  epochs: number;
}

export interface Progress {
  step: number;
  steps: number;
  loss: number;
  ms: number;
  test?: { accuracy: number; guesses: number[] };
}

let reader: DigitReader | undefined;
let halted = false;

function unpack(records: Tensor): [images: Tensor, labels: Tensor] {
  return [records.slice(0, PIXELS, 1).div(255), records.select(1, PIXELS).long()];
}

async function test(reader: DigitReader, images: Tensor, labels: Tensor): Promise<Progress['test']> {
  const guesses = cat(images.split(250).map((some) => reader.read(some))).argmax(1);
  const accuracy = await guesses.eq(labels).float().mean().item();
  return { accuracy, guesses: (await guesses.toArray()) as number[] };
}

/** Gives whether it ran to the end. */
async function train({ device, digits, network, epochs }: Job, report: (progress: Progress) => void) {
  await init({ device });
  const records = tensor(digits).reshape([-1, RECORD]);
  const heldOut = unpack(records.slice(0, HELD_OUT));
  reader = new DigitReader(network, ...unpack(records.slice(HELD_OUT)));
  let [since, listened] = [performance.now(), performance.now()];
  for await (const { step, steps, loss } of reader.train(epochs)) {
    const ms = performance.now() - since;
    const due = (step * epochs * TESTS_AN_EPOCH) % steps < epochs * TESTS_AN_EPOCH;
    report({ step, steps, loss, ms, test: due ? await test(reader, ...heldOut) : undefined });
    if (performance.now() - listened > LISTEN_MS) {
      await new Promise((resolve) => setTimeout(resolve));
      listened = performance.now();
    }
    if (halted) return false;
    since = performance.now();
  }
  return true;
}

function halt(): void {
  halted = true;
}

/** The chance of each digit, or nothing if there is no network yet. */
async function read(shades: Uint8Array): Promise<number[] | undefined> {
  return (await reader?.read(tensor(shades).div(255)).flatten().toArray()) as number[] | undefined;
}

export const api = expose({ train, halt, read });
