// Looks for arguments that break a function. Arguments that get a new answer are kept and varied one at a time, so
// the search gets past each check to those behind it.

import { ones, Tensor, TensorError } from 'tenrec';
import { range, seeded } from '../support.ts';
import { LIKELY, type Make, VALUES } from './values.ts';

export type Callable = (...args: unknown[]) => unknown;

/** How to make the arguments of one call. */
interface Recipe {
  positional: Make[];
  named: Record<string, Make>;
  /** The parameter that the error named. */
  blamed?: string;
}

function argumentsOf({ positional, named }: Recipe): unknown[] {
  const options = Object.entries(named).map(([name, make]) => [name, make()]);
  return [...positional.map((make) => make()), ...(options.length > 0 ? [Object.fromEntries(options)] : [])];
}

/** Reads what a call gave, and differentiates it. */
async function use(result: unknown, tries = 1): Promise<void> {
  for (const item of Array.isArray(result) ? result.slice(0, 3) : [result]) {
    if (typeof item === 'function' && tries > 0) await use(await item(ones([2], { requiresGrad: true })), 0);
    // A huge result costs nothing until it is computed.
    if (!(item instanceof Tensor) || item.numel() > 4096) continue;
    await item.data();
    if (item.requiresGrad) item.backward(item.onesLike());
  }
}

export class Search {
  calls = 0;
  readonly failures = new Map<string, string>();
  readonly neverAccepted: string[] = [];
  readonly #below = seeded(1);
  readonly #rounds: number;

  constructor(rounds: number) {
    this.#rounds = rounds;
  }

  pick<T>(list: readonly T[]): T {
    return list[this.#below(list.length)] as T;
  }

  /** Changes the argument that was blamed, if any. Until a call is accepted, it keeps to likely values. */
  #varied({ positional, named, blamed }: Recipe, names: string[], likely: boolean): Recipe {
    const value = this.pick(likely && this.#below(4) > 0 ? LIKELY : VALUES);
    const name = blamed ?? (likely || this.#below(3) > 0 ? undefined : this.pick(names));
    const at = name ? names.indexOf(name) : this.#below(Math.min(positional.length + 1, names.length || 4));
    if (name && (at < 0 || at > positional.length)) return { positional, named: { ...named, [name]: value } };
    return { positional: Object.assign([...positional], { [at]: value }), named };
  }

  /** Calls `callable` many times, beginning with the arguments in `start`, and gives ways to repeat the calls that it accepted. */
  async explore(name: string, callable: Callable, start: Make[] = []): Promise<Make[]> {
    const kept: Recipe[] = [{ positional: start, named: {} }];
    // An unknown option makes a function list those that it has.
    const openings = range(3, (count) => ({
      positional: [...start, ...range(count, () => this.pick(VALUES))],
      named: { '?': () => 0 },
    }));
    const [answers, accepted] = [new Set<string>(), [] as Recipe[]];
    let names: string[] = [];
    // It tries harder until some call is accepted.
    for (let round = 0; round < this.#rounds * (accepted.length > 0 ? 1 : 15); round++, this.calls++) {
      const parent = this.pick(
        accepted.length > 0 && round % 3 > 0 ? accepted : kept.slice(round % 4 ? -2 : 0),
      );
      const recipe =
        openings[round] ??
        (round === openings.length
          ? { positional: start, named: {} }
          : this.#varied(parent, names, accepted.length === 0));
      const args = argumentsOf(recipe);
      try {
        const result = await callable(...args);
        accepted.push(recipe);
        await use(result);
      } catch (error) {
        if (!(error instanceof TensorError)) {
          const given = [...recipe.positional, ...Object.entries(recipe.named).flat()];
          const shown = given.map((make) =>
            typeof make === 'string' ? `${make}:` : `#${VALUES.indexOf(make)}`,
          );
          this.failures.set(name, `${name}(${shown.join(' ')}): ${error}`);
          continue;
        }
        const listed = error.message.match(/the parameters are (.*)/)?.[1];
        if (listed) names = listed.split(', ');
        const answer = error.message.replace(/, not .*|\[.*?]|".*?"|-?\b\d+/g, '');
        const blamed = names.find((name) => new RegExp(`: ${name} (must be|is missing)`).test(error.message));
        if (!listed && !answers.has(answer)) kept.push({ ...recipe, blamed });
        answers.add(answer);
      }
    }
    if (accepted.length === 0) this.neverAccepted.push(name);
    return accepted.map((recipe) => () => callable(...argumentsOf(recipe)));
  }
}
