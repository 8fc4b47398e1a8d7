// Drives each part of the demo as a visitor would, and leaves screenshots in build/.

import './demo/arrival.js';
import './demo/explorer.js';
import './demo/picture.js';
import './demo/long-runs.js';
import './demo/looks.js';
