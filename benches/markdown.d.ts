// bundle.js makes a module of a page's code blocks.
declare module '*.md';
