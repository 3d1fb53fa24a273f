import * as z from 'zod';
import { history } from './history.ts';
import { configRef } from './old-build-status.ts';

// What must outlast the status. Backups leave the status out, and a rebuild from Git leaves out everything but the spec.

const time = () => z.iso.datetime();
const buildID = () => z.string().min(1).max(128);

/** What keeps a build from traffic. With neither `aborted` nor `paused`, it says that an earlier hold has ended. */
const hold = z.object({
  buildID: buildID(),
  /** Of a build whose ID was inherited. After a rebuild from Git, the same spec gets another ID. */
  adoptedSpecHash: z.string().optional(),
  decidedAt: time(),
  paused: z.literal(true).optional(),
  aborted: z
    .object({
      time: time(),
      by: z.string().max(32),
      message: z.string(),
      heldOn: buildID().optional(),
      toUnversioned: z.boolean().optional(),
    })
    .optional(),
});

const ledger = z.object({
  /** Temporal's name for the object. A manifest that is copied under another name inherits nothing. */
  of: z.string(),
  /** The object that it was written on. Any other has been restored. */
  uid: z.string(),
  /** `since` is on Temporal's clock. */
  current: z.object({ buildID: buildID(), since: time() }).optional(),
  /** The spec's build, while its ID is inherited and cannot be computed. */
  adopted: z.object({ buildID: buildID(), specHash: z.string() }).optional(),
  /** What has our finalizer, and would otherwise keep it for good. */
  heldConfig: z.array(configRef).optional(),
  /** As in the status. No earlier hold counts. */
  decidedAt: time().optional(),
  hold: hold.optional(),
});

const savedHistory = history.extend({ of: ledger.shape.of });

export type SavedHistory = z.output<typeof savedHistory>;
export type Hold = z.output<typeof hold>;
export type Ledger = z.output<typeof ledger>;

export const readHold = (text: string | undefined) => readJson(hold, text);
export const readLedger = (text: string | undefined) => readJson(ledger, text);
export const readSavedHistory = (text: string | undefined) => readJson(savedHistory, text);

/** Others can write to both places. What cannot be read is as good as none, and is written anew. */
function readJson<T>(schema: z.ZodType<T>, text: string | undefined): T | undefined {
  try {
    return text === undefined ? undefined : schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
