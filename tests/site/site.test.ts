// One process, so that the site is built once.

import './home.js';
import './train.js';
import './search.js';
import './images.js';
import './playground.js';
import './device.js';
import './manual.js';
import { runVisits } from './visit.js';

runVisits();
