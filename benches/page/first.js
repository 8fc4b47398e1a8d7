// The page for what happens only once. The driver opens it in a new browser for each call.

import { firstCalls } from './first-calls.js';
import { setUp } from './set-up.js';
import { offer, options } from './tasks.js';
import { tuning } from './tuning.js';

const { contestant = 'restride' } = options;
offer({ 'set-up': () => setUp(contestant), 'first-calls': () => firstCalls(contestant), tuning });
