// The package as npm would publish it, for tests that install it in fresh projects.

import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** What npm tells its scripts about this project must not reach the fresh ones. */
export const freshEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_local_prefix|command)|^NODE_TEST/.test(name),
  ),
);

/** Gives the tarball's path. The package is already built, and packing a copy leaves dist/ alone for the other tests. */
export function pack(folder) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), readFileSync('package.json', 'utf8').replace('"prepare"', '"unused"'));
  for (const path of ['dist', 'README.md', 'CHANGELOG.md', 'LICENSE'])
    cpSync(path, join(folder, path), { recursive: true });
  const name = execFileSync('npm', ['pack', '--silent'], { cwd: folder, env: freshEnv, encoding: 'utf8' });
  return join(folder, name.trim());
}
