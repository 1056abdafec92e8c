import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['**/target/', 'data/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.nodeBuiltin },
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    // Naming a field beside a rest pattern is the plain way to leave it out of a copy.
    rules: { 'no-unused-vars': ['error', { ignoreRestSiblings: true }] },
  },
];
