// The page for what happens only once. The driver opens it in a new browser for each call.

import { firstCalls } from './first-calls.js';
import { setUp } from './set-up.js';
import { tuning } from './tuning.js';

Object.assign(globalThis, { bench: { setUp, firstCalls, tuning } });
