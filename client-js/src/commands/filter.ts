import { invalid } from '../errors.js';

/** JSON leaves an undefined member out, which would turn `{owner: undefined}` into a filter that matches everyone. */
export function checkFilter({ filter }: { filter?: unknown }): void {
  if (!filter) return;
  for (const [path, value] of Object.entries(filter)) {
    if (value === undefined) throw invalid(`the filter's value for ${path} is undefined`);
  }
}
