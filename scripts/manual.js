// The README and docs/ as web pages, for the demo to link to.

import { Marked } from 'marked';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';

/** GitHub's anchor for a heading, which the pages' links use. @param {string} heading */
export const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-');

const markdown = new Marked({
  renderer: {
    heading({ tokens, depth, text }) {
      return `<h${depth} id="${anchorOf(text)}">${this.parser.parseInline(tokens)}</h${depth}>\n`;
    },
  },
  walkTokens(token) {
    if (token.type === 'link') token.href = token.href.replace(/^([^:]*)\.md\b/, '$1.html');
  },
});

/** Writes each page to the same path under `outdir`. @param {string} outdir */
export async function writeManual(outdir) {
  cpSync('docs', `${outdir}/docs`, { recursive: true, filter: (path) => !path.endsWith('.md') });
  const paths = ['README.md', 'CHANGELOG.md', ...readdirSync('docs').map((file) => `docs/${file}`)];
  for (const path of paths.filter((path) => path.endsWith('.md'))) {
    const [text, root] = [readFileSync(path, 'utf8'), path.includes('/') ? '..' : '.'];
    const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8" />
<meta name="viewport" content="width=device-width, initial-scale=1" />
<title>${text.match(/^# (.*)/)?.[1]}</title>
<link rel="icon" href="data:," />
<link rel="stylesheet" href="${root}/style.css" />
<nav class="row"><a href="${root}/">Demo</a> <a href="${root}/README.html#manual">Manual</a></nav>
<main class="manual">${await markdown.parse(text)}</main>`;
    writeFileSync(`${outdir}/${path.replace(/md$/, 'html')}`, page);
  }
}
