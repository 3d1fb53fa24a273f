import type { Connection } from '@temporalio/client';
import { connectLocally } from '../temporal-connection.ts';
import type { PollTarget } from './poll-targets.ts';
import { Poller } from './poller.ts';

interface Member {
  log(line: string): void;
}

/** The pollers of all stand-in containers: one for each build and queue, however many containers want it. */
export class StandIns {
  private readonly connections = new Map<string, { connection: Connection; pollers: number }>();
  private readonly pollers = new Map<string, { poller: Poller; members: Set<Member> }>();

  /** Returns the function that leaves. The poller stops when its last member has left. */
  join(target: PollTarget, log: (line: string) => void): () => Promise<void> {
    const key = JSON.stringify(target);
    const shared = this.pollers.get(key) ?? this.startPoller(target);
    this.pollers.set(key, shared);
    const member = { log };
    shared.members.add(member);
    return async () => {
      if (!shared.members.delete(member) || shared.members.size > 0) return;
      this.pollers.delete(key);
      await shared.poller.stop();
      await this.releaseConnection(target.address);
    };
  }

  private startPoller(target: PollTarget) {
    const link = this.connections.get(target.address) ?? { connection: connectLocally(target.address), pollers: 0 };
    this.connections.set(target.address, link);
    link.pollers++;
    const members = new Set<Member>();
    const poller = new Poller(link.connection, target, (line) => {
      for (const member of members) member.log(line);
    });
    return { poller, members };
  }

  private async releaseConnection(address: string): Promise<void> {
    const link = this.connections.get(address);
    if (!link || --link.pollers > 0) return;
    this.connections.delete(address);
    await link.connection.close();
  }
}
