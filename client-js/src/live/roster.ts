import type { Member } from './frames.js';

/** Only for comparing. `encode` would refuse some states that other clients can set, such as `1e999`. */
const textOf = (members: Member[]) =>
  JSON.stringify(members, (_, value: unknown) => (typeof value === 'bigint' ? `${value}n` : value));

/** The members of some topics. The server repeats rosters as it renews them, and only real changes are passed on. */
export class Roster {
  readonly #onChange: (members: readonly Member[]) => void;
  readonly #byTopic = new Map<string, Member[]>();
  /** Topics that the server has not listed since the channel was joined again. */
  #doubted = new Set<string>();

  constructor(onChange: (members: readonly Member[]) => void) {
    this.#onChange = onChange;
  }

  get members(): Member[] {
    return [...this.#byTopic.values()].flat();
  }

  replace(topic: string, listed: Member[]): void {
    this.#doubted.delete(topic);
    const members = listed.map(({ session_id, subject, state }) => ({ topic, session_id, subject, state }));
    if (textOf(members) === textOf(this.#byTopic.get(topic) ?? [])) return;
    if (members.length > 0) this.#byTopic.set(topic, members);
    else this.#byTopic.delete(topic);
    this.#onChange(this.members);
  }

  remove(topic: string, sessionId: string): void {
    const staying = (this.#byTopic.get(topic) ?? []).filter((member) => member.session_id !== sessionId);
    this.replace(topic, staying);
  }

  /** Gives whether there is anyone to doubt. */
  doubtAll(): boolean {
    this.#doubted = new Set(this.#byTopic.keys());
    return this.#doubted.size > 0;
  }

  dropDoubted(): void {
    for (const topic of this.#doubted) this.replace(topic, []);
  }

  keepDoubted(): void {
    this.#doubted.clear();
  }
}
