// JSON that keeps every integer exact, and refuses what JSON.stringify would quietly change.
import { invalid, SkerryError } from '../errors.js';

// The server cannot tell which command broke one of these limits, so they are checked before sending.
const MAX_MESSAGE_BYTES = 1 << 20;
const MAX_DEPTH = 127;
const MAX_DIGITS = 1000;

const MAY_HOLD_BIG_INTEGER = /[:,[]-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const INTEGER = /^-?\d+$/;
/** Half a surrogate pair, which no text from the server can start with. */
const BIG_INTEGER_MARK = '\udc00';

/** `depth` is the number of objects and arrays that will surround the value in its message. */
export function encode(value: unknown, depth = 0): string {
  switch (typeof value) {
    case 'string':
      if (!value.isWellFormed()) throw invalid('a string holds half of a surrogate pair');
      return JSON.stringify(value);
    case 'number':
      if (!Number.isFinite(value)) throw invalid(`JSON cannot hold ${value}`);
      // Spelt in digits alone, it would be read back as a bigint.
      return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value);
    case 'bigint':
      if (String(value).length > MAX_DIGITS) throw invalid(`a number may have ${MAX_DIGITS} digits`);
      return String(value);
    case 'boolean':
      return String(value);
    case 'object':
      if (value === null) return 'null';
      if (depth >= MAX_DEPTH) throw invalid(`a value contains itself, or is over ${MAX_DEPTH} levels deep`);
      return Array.isArray(value) ? encodeArray(value, depth + 1) : encodeObject(value, depth + 1);
    default:
      throw invalid(`JSON cannot hold a value of type ${typeof value}`);
  }
}

function encodeArray(elements: unknown[], depth: number): string {
  let text = '';
  for (const element of elements) text += (text && ',') + encode(element, depth);
  return `[${text}]`;
}

function encodeObject(object: object, depth: number): string {
  if (Object.getPrototypeOf(object) !== Object.prototype || 'toJSON' in object) {
    if (ArrayBuffer.isView(object)) throw invalid('JSON cannot hold bytes: encode them, or store them under a key');
    if (object instanceof Date && Number.isNaN(object.getTime())) throw invalid('JSON cannot hold an invalid Date');
    if ('toJSON' in object && typeof object.toJSON === 'function') return encode(object.toJSON(), depth);
    const kind = Object.prototype.toString.call(object);
    if (kind !== '[object Object]') throw invalid(`JSON cannot hold an ${kind}`);
  }
  let text = '';
  for (const name of Object.keys(object)) {
    const member = (object as Record<string, unknown>)[name];
    if (member !== undefined) text += `${text && ','}${encode(name)}:${encode(member, depth)}`;
  }
  return `{${text}}`;
}

/** Returns the message if the server will take it. A larger one would close the socket. */
export function checkSize(message: string): string {
  const surelyFits = message.length * 3 <= MAX_MESSAGE_BYTES;
  if (surelyFits || new TextEncoder().encode(message).length <= MAX_MESSAGE_BYTES) return message;
  throw new SkerryError('request_too_large', 'a message may be 1 MiB at most');
}

/** An integer that a double cannot hold becomes a bigint. */
export function decode(text: string): unknown {
  if (!MAY_HOLD_BIG_INTEGER.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) =>
    INTEGER.test(token) && !Number.isSafeInteger(Number(token)) ? `"${BIG_INTEGER_MARK}${token}"` : token,
  );
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(BIG_INTEGER_MARK) ? BigInt(value.slice(1)) : value,
  );
}
