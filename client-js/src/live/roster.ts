import { encode } from '../wire/json.js';
import type { Member } from './frames.js';

/** The members of some topics. The server repeats rosters as it renews them, and only real changes are passed on. */
export class Roster {
  readonly #onChange: (members: readonly Member[]) => void;
  readonly #byTopic = new Map<string, Member[]>();

  constructor(onChange: (members: readonly Member[]) => void) {
    this.#onChange = onChange;
  }

  get members(): Member[] {
    return [...this.#byTopic.values()].flat();
  }

  replace(topic: string, listed: Member[]): void {
    const members = listed.map(({ session_id, subject, state }) => ({ topic, session_id, subject, state }));
    if (encode(members) === encode(this.#byTopic.get(topic) ?? [])) return;
    if (members.length > 0) this.#byTopic.set(topic, members);
    else this.#byTopic.delete(topic);
    this.#onChange(this.members);
  }

  remove(topic: string, sessionId: string): void {
    const staying = (this.#byTopic.get(topic) ?? []).filter((member) => member.session_id !== sessionId);
    this.replace(topic, staying);
  }

  clear(): void {
    if (this.#byTopic.size === 0) return;
    this.#byTopic.clear();
    this.#onChange([]);
  }
}
