import { fromBase64 } from './wire/base64.js';

const OLDEST_MS = 5 * 60_000;
const FURTHEST_AHEAD_MS = 30_000;
const TIMESTAMP = /^\d{1,15}$/;
const SIGNATURE = /^[\w-]{43}$/;

export interface Delivery {
  /** The server's signing key. */
  key: string;
  /** A `Headers` object, or Node's `request.headers`. */
  headers: { get(name: string): string | null } | Record<string, string | string[] | undefined>;
  /** The body as it came, before any parsing. */
  body: string | Uint8Array;
  /** The default is the present time. */
  nowMs?: number;
}

function headerIn(headers: Delivery['headers'], name: string): string {
  const value = typeof headers.get === 'function' ? headers.get(name) : (headers as Record<string, unknown>)[name];
  return typeof value === 'string' ? value : '';
}

/** Whether an HTTP job comes from the holder of the key, and was signed in the last five minutes. */
export async function verifyJobSignature({ key, headers, body, nowMs = Date.now() }: Delivery): Promise<boolean> {
  const timestamp = headerIn(headers, 'substrate-timestamp');
  const signature = headerIn(headers, 'substrate-signature');
  if (!TIMESTAMP.test(timestamp) || !SIGNATURE.test(signature)) return false;
  const ageMs = nowMs - Number(timestamp);
  if (!(ageMs <= OLDEST_MS && ageMs >= -FURTHEST_AHEAD_MS)) return false;

  const utf8 = new TextEncoder();
  // A header's value has one character for each byte, so the id is already in UTF-8.
  const head = Array.from(`${timestamp}.${headerIn(headers, 'substrate-job-id')}.`, (byte) => byte.charCodeAt(0));
  const content = typeof body === 'string' ? utf8.encode(body) : body;
  const signed = new Uint8Array(head.length + content.length);
  signed.set(head);
  signed.set(content, head.length);

  const algorithm = { name: 'HMAC', hash: 'SHA-256' };
  const secret = await crypto.subtle.importKey('raw', utf8.encode(key), algorithm, false, ['verify']);
  const claimed = fromBase64(signature.replaceAll('-', '+').replaceAll('_', '/'));
  return crypto.subtle.verify(algorithm, secret, claimed, signed);
}
