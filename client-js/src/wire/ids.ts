let stem: string | undefined;
let count = 0;

/** Unique across processes, but guessable: one random stem and a counter cost far less than a UUID each time. */
export function uniqueId(): string {
  stem ??= Array.from(crypto.getRandomValues(new Uint32Array(3)), (word) => word.toString(36).padStart(7, '0')).join(
    '',
  );
  return `${stem}-${(++count).toString(36)}`;
}
