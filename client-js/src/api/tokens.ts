import { checkFilter } from '../commands/filter.js';
import type { Scope, Sender } from '../commands/sender.js';
import type { MintedToken } from '../wire/endpoint.js';
import type { Http } from '../wire/http.js';
import type { Fields } from './document-types.js';

const DEFAULT_TTL_MS = 15 * 60_000;

interface Claims<Permission> {
  /** Names the holder. Revoking it ends all of that holder's tokens. */
  id: string;
  resources: readonly string[];
  permissions: readonly Permission[];
  /** The default is 15 minutes. */
  ttl_ms?: number;
}

export type ServiceClaims = Claims<'read' | 'write'>;

export interface CapabilityClaims extends Claims<'subscribe' | 'publish' | 'presence'> {
  /** Equalities that are forced on every live query. */
  filter?: Fields;
}

/** Makes and revokes tokens for the client's scope. It takes the admin token. */
export class Tokens {
  readonly #sender: Sender;
  readonly #http: Http;
  readonly #scope: Scope;

  /** @internal */
  constructor(sender: Sender, http: Http, scope: Scope) {
    this.#sender = sender;
    this.#http = http;
    this.#scope = scope;
  }

  /** For `SkerryLive`, for up to an hour. */
  capability(claims: CapabilityClaims): Promise<MintedToken> {
    return this.#mint('/v1/capabilities', claims);
  }

  /** For another `Skerry` client, for up to a day. */
  service(claims: ServiceClaims): Promise<MintedToken> {
    return this.#mint('/v1/service-tokens', claims);
  }

  /** This is permanent, and covers tokens that are minted later. */
  async revoke(id: string): Promise<void> {
    await this.#sender.call('auth.revoke', { id });
  }

  isRevoked(id: string): Promise<boolean> {
    return this.#sender.call('auth.is_revoked', { id });
  }

  async #mint(path: string, claims: Claims<string> & { filter?: Fields }): Promise<MintedToken> {
    checkFilter(claims);
    const { ttl_ms = DEFAULT_TTL_MS, ...named } = claims;
    return this.#http.request(path, { body: { ...named, ...this.#scope, expires_at_ms: Date.now() + ttl_ms } });
  }
}
