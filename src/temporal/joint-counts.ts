import { isFault } from './errors.ts';
import type { VersionName } from './model.ts';

/** Keeps a query far below what a visibility store accepts. */
const MOST_VERSIONS = 100;

/** Counts over the versions that `atItsTurn` gives when the budget admits the call. */
export type Count = (atItsTurn: () => VersionName[]) => Promise<number>;

interface Party {
  members: VersionName[][];
  total: Promise<number>;
}

/**
 * Lets counts that are probably zero share one call while they wait for the budget, or a fleet's old builds would need
 * more visibility calls than a namespace has. Nobody joins a call that has been sent, so no answer is older than its question.
 */
export class JointCounts {
  private readonly waiting = new Map<string, Party>();

  /** `gather` lets a party wait for more members before it asks for the budget. */
  constructor(private readonly gather: () => Promise<void> = async () => {}) {}

  /** Only callers with the same `access`, which stands for a namespace and credentials, share a call. */
  async count(access: string, versions: VersionName[], send: Count): Promise<number> {
    const open = this.waiting.get(access);
    const fits = open && open.members.flat().length + versions.length <= MOST_VERSIONS;
    if (fits) open.members.push(versions);
    const { members, total } = fits ? open : this.begin(access, versions, send);
    try {
      const sum = await total;
      if (sum === 0 || members.length === 1) return sum;
    } catch (error) {
      // Another member's names may be what the server refused, and what its message quotes.
      if (!isFault(error, 'invalid') || members.length === 1) throw error;
    }
    return send(() => versions);
  }

  private begin(access: string, versions: VersionName[], send: Count): Party {
    const members = [versions];
    const close = () => {
      if (this.waiting.get(access)?.members === members) this.waiting.delete(access);
      return members.flat();
    };
    // Sent only once the party is listed, so that closing it always finds it.
    const total = this.gather()
      .then(() => send(close))
      .finally(close);
    const party = { members, total };
    this.waiting.set(access, party);
    return party;
  }
}
