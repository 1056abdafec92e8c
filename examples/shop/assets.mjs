import { readdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const TYPES = new Map([
  ['.html', 'text/html; charset=utf-8'],
  ['.css', 'text/css'],
  ['.js', 'text/javascript'],
]);

const FOLDERS = {
  '/': new URL('page/', import.meta.url),
  '/skerry-client/': new URL('.', import.meta.resolve('skerry-client')),
};

/** The page and the client's built modules, by URL. They are read once, so no request ever names a file. */
export function readAssets() {
  /** @type {Map<string, {type: string, content: Buffer}>} */
  const assets = new Map();
  for (const [prefix, url] of Object.entries(FOLDERS)) {
    const folder = fileURLToPath(url);
    for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
      const type = TYPES.get(extname(name));
      const path = name === 'index.html' ? prefix : prefix + name;
      if (type) assets.set(path, { type, content: readFileSync(join(folder, name)) });
    }
  }
  return assets;
}
