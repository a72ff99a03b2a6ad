// One process, so that the site is built once.

import './home.ts';
import './train.ts';
import './search.ts';
import './images.ts';
import './playground.ts';
import './device.ts';
import './manual.ts';
import { runVisits } from './visit.ts';

runVisits();
