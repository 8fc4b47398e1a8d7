import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default [
  { ignores: ['build', 'dist', 'target', 'fuzz', 'src/js/generated'] },
  js.configs.recommended,
  ...typescript.configs.strict,
  // Tests and benchmarks hold code for both sides in one file.
  { languageOptions: { globals: { ...globals.browser, ...globals.node, Float16Array: 'readonly' } } },
  { files: ['tests/**'], rules: { '@typescript-eslint/no-dynamic-delete': 'off' } },
];
