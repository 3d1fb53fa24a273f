import type { Lease, LeaseSpec } from 'kubernetes-types/coordination/v1';
import { type Clock, sleep } from '../support/clock.ts';
import { messageOf } from '../support/errors.ts';
import type { Log } from '../support/log.ts';
import type { KubeClient } from './client.ts';
import { hasStatus } from './errors.ts';
import type { ObjectName, Stored } from './objects.ts';
import { resource } from './resources.ts';

export const leases = resource<Stored<Lease>>('coordination.k8s.io/v1', 'Lease', 'leases');

const DURATION_SECONDS = 15;
/** A leader that has not renewed for this long stops, which leaves 5 s before anyone else may start. */
const RENEW_DEADLINE_MS = 10_000;
/** For each call of an Election's client. After one that hangs on a dead socket, there is time to renew on a new one. */
export const LEASE_CALL_TIMEOUT_MS = 3_000;
const RENEW_EVERY_MS = 2_000;
const TRY_EVERY_MS = 1_000;

/** Leader election by the same rules as client-go, so that a Go program can share the Lease. */
export class Election {
  /** The holder's record, and since when by our own clock it has not changed. Clocks of two hosts are never compared. */
  private seen = { holder: '', record: '', since: 0 };
  private renewedAt = 0;
  /** As our last write left it. That spares a renewal the read, and the write conflicts if anyone has changed it since. */
  private written?: Stored<Lease>;

  constructor(
    private readonly ports: { kube: KubeClient; clock: Clock; log: Log },
    private readonly lease: ObjectName,
    private readonly holder: string,
  ) {}

  /** Resolves to true once we lead, or to false when the signal aborts. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    while (!signal.aborted) {
      if ((await this.claim()) === 'ours') return true;
      await sleep(this.ports.clock, TRY_EVERY_MS, signal);
    }
    return false;
  }

  /** Renews until the signal aborts. Rejects when we no longer lead, and the caller must then stop at once. */
  async hold(signal: AbortSignal): Promise<void> {
    const { clock } = this.ports;
    for (let wait = RENEW_EVERY_MS; ; ) {
      await sleep(clock, Math.min(wait, this.timeLeft()), signal);
      if (signal.aborted) return;
      // A call that hangs must not keep us acting past the deadline.
      const waiting = new AbortController();
      const outcome =
        this.timeLeft() > 0 && (await Promise.race([this.claim(), sleep(clock, this.timeLeft(), waiting.signal)]));
      waiting.abort();
      if (outcome === 'theirs') throw new Error(`another controller has taken Lease ${this.lease.name}`);
      if (!outcome) throw new Error(`Lease ${this.lease.name} could not be renewed for ${RENEW_DEADLINE_MS / 1000}s`);
      wait = outcome === 'ours' ? RENEW_EVERY_MS : TRY_EVERY_MS;
    }
  }

  /** Lets the next leader start without waiting for the Lease to run out. Call it only after acting has stopped. */
  async release(): Promise<void> {
    const { kube, log } = this.ports;
    try {
      const lease = await kube.get(leases, this.lease);
      if (lease?.spec?.holderIdentity === this.holder)
        await this.write(lease, { holderIdentity: '', leaseDurationSeconds: 1 });
    } catch (error) {
      log.warn({ error: messageOf(error) }, 'cannot release the Lease; it will run out');
    }
  }

  private timeLeft(): number {
    return this.renewedAt + RENEW_DEADLINE_MS - this.ports.clock.now();
  }

  private async claim(): Promise<'ours' | 'theirs' | 'unknown'> {
    const { kube, clock, log } = this.ports;
    // Others count from when they see our write, which is no earlier than this.
    const startedAt = clock.now();
    try {
      const lease = this.written ?? (await kube.get(leases, this.lease));
      const { holderIdentity, leaseTransitions = 0 } = lease?.spec ?? {};
      if (lease && holderIdentity && holderIdentity !== this.holder && !this.hasRunOut(lease)) return 'theirs';
      // The API server insists on microseconds.
      const time = new Date(startedAt).toISOString().replace('Z', '000Z');
      const takeover = holderIdentity !== this.holder && {
        acquireTime: time,
        leaseTransitions: lease ? leaseTransitions + 1 : 0,
      };
      this.written = await this.write(lease, {
        holderIdentity: this.holder,
        leaseDurationSeconds: DURATION_SECONDS,
        renewTime: time,
        ...takeover,
      });
      this.renewedAt = startedAt;
      return 'ours';
    } catch (error) {
      this.written = undefined;
      if (!hasStatus(error, 409))
        log.warn({ lease: this.lease.name, error: messageOf(error) }, 'cannot take or renew the Lease');
      return 'unknown';
    }
  }

  private hasRunOut({ spec }: Stored<Lease>): boolean {
    const now = this.ports.clock.now();
    const record = JSON.stringify(spec);
    const { holderIdentity: holder = '' } = spec ?? {};
    if (holder !== this.seen.holder) this.ports.log.info({ lease: this.lease.name, holder }, 'standing by');
    if (record !== this.seen.record) this.seen = { holder, record, since: now };
    return now - this.seen.since >= (spec?.leaseDurationSeconds ?? DURATION_SECONDS) * 1000;
  }

  private write(lease: Stored<Lease> | undefined, spec: LeaseSpec): Promise<Stored<Lease>> {
    const { kube } = this.ports;
    const { namespace, name } = this.lease;
    return lease
      ? kube.patch(leases, this.lease, { metadata: { resourceVersion: lease.metadata.resourceVersion }, spec })
      : kube.create(leases, { namespace }, { metadata: { name }, spec });
  }
}
