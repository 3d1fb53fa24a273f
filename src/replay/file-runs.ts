import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { historyFromJSON } from '@temporalio/common/proto-utils';
import proto from '@temporalio/proto';
import { decode } from '../plugin/lint/files.ts';
import { messageOf } from '../support/errors.ts';
import { valueAt } from '../support/json.ts';
import type { Run } from './check.ts';
import { type HistoryEvent, startOf } from './probes.ts';

const { History } = proto.temporal.api.history.v1;

/** Temporal allows a history 50 MiB, and JSON takes several times that. */
const LARGEST_FILE_MIB = 256;
const HOW_TO_EXPORT =
  'Export it with `temporal workflow show --output json`, or from the web UI with its payloads left encoded';

/** The runs in files that Temporal's CLI or UI exported. A directory stands for the JSON files right in it. */
export async function runsInFiles(paths: string[], mostBytes: number): Promise<Run[]> {
  const longest = new Map<string, { run: Run; length: number }>();
  for (const path of (await Promise.all(paths.map(filesAt))).flat()) {
    const events = await readHistory(path);
    const run = runIn(path, events, mostBytes);
    // A worker can hold a run only once, and a later export of it holds all of an earlier one.
    if (events.length > (longest.get(run.runID)?.length ?? 0)) longest.set(run.runID, { run, length: events.length });
  }
  return [...longest.values()].map(({ run }) => run);
}

async function filesAt(path: string): Promise<string[]> {
  const entry = await stat(path).catch(() => undefined);
  if (!entry) throw new Error(`${path}: no such file or directory`);
  if (!entry.isDirectory()) return [path];
  const names = (await readdir(path)).filter((name) => /^[^.].*\.json$/i.test(name));
  if (names.length === 0) throw new Error(`${path}: the directory has no .json file`);
  return names.sort().map((name) => join(path, name));
}

function runIn(path: string, events: HistoryEvent[], mostBytes: number): Run {
  const { workflowId, originalExecutionRunId, workflowType, taskQueue } = startOf(events);
  const afterReset = events.map((event) => event.workflowTaskFailedEventAttributes?.newRunId).findLast(Boolean);
  const isTooLarge = History.encode({ events }).len > mostBytes;
  return {
    // Servers before 1.22 did not put it in the history.
    workflowID: workflowId || basename(path, '.json'),
    runID: afterReset || originalExecutionRunId || path,
    type: workflowType?.name ?? '',
    taskQueue: taskQueue?.name ?? '',
    // Read again at its turn, so that many files need not be in memory at once.
    history: async () =>
      isTooLarge
        ? { cause: 'tooLarge' }
        : readHistory(path).catch((error) => ({ cause: 'unreadable', text: messageOf(error) })),
  };
}

async function readHistory(path: string): Promise<HistoryEvent[]> {
  try {
    if ((await stat(path)).size > LARGEST_FILE_MIB << 20) throw new Error(`it is larger than ${LARGEST_FILE_MIB} MiB`);
    return parseHistory(decode(await readFile(path)));
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
}

/** Its errors quote nothing of the text, which is the user's data. */
export function parseHistory(text: string): HistoryEvent[] {
  const json = orElse(() => JSON.parse(text) as unknown, 'it is not JSON, or is cut short');
  const listed = Array.isArray(json) ? json : valueAt(json, 'events');
  if (!Array.isArray(listed)) throw new Error(`it has no list of events. ${HOW_TO_EXPORT}`);
  const events = orElse(
    () => historyFromJSON({ events: listed }).events ?? [],
    'its events are not in the form that Temporal stores',
  );
  const gap = events.findIndex(({ eventId }, index) => Number(eventId) !== index + 1);
  if (gap >= 0)
    throw new Error(`event ${gap + 1} is missing or out of order. Export the whole history, oldest event first`);
  if (!startOf(events).workflowType?.name)
    throw new Error(`it does not begin with the start of a workflow. ${HOW_TO_EXPORT}`);
  return events;
}

function orElse<T>(parse: () => T, problem: string): T {
  try {
    return parse();
  } catch {
    throw new Error(`${problem}. ${HOW_TO_EXPORT}`);
  }
}
