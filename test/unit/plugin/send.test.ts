import { expect, test } from 'vitest';
import { KubeError } from '../../../src/kube/errors.ts';
import { sendByAnnotation } from '../../../src/plugin/sending/by-annotation.ts';
import { workerDeployment } from './fixtures.ts';

// The races that a real API server cannot be made to lose on demand. The end-to-end test has the ordinary paths.

const KEY = 'shiftboss/command';

/** One object that may only be read and patched. `onPatch` gets each write's number and a function that stores it. */
function race(onPatch: (count: number, store: () => void, world: any) => void) {
  const object = workerDeployment({ targetVersion: { buildID: 'v2' } });
  const patience = new AbortController();
  const world = {
    object,
    stored: [] as (string | null)[],
    giveUp: () => patience.abort('timed out'),
    answer: () => (object.status.lastCommand = { nonce: 'n1', accepted: true, message: 'done' }),
  };
  let count = 0;
  const forbid = () => Promise.reject(new KubeError(403, 'forbidden'));
  const kube: any = {
    list: forbid,
    watch: forbid,
    get: async () => structuredClone(object),
    async patch(_resource: unknown, _name: unknown, { metadata }: any) {
      expect(metadata.resourceVersion).toBe(object.metadata.resourceVersion);
      const store = () => {
        world.stored.push(metadata.annotations[KEY]);
        object.metadata.annotations = { [KEY]: metadata.annotations[KEY] ?? undefined };
        object.metadata.resourceVersion += '0';
      };
      onPatch(++count, store, world);
      return structuredClone(object);
    },
  };
  const result = sendByAnnotation(kube, object.metadata, {
    signal: patience.signal,
    compose: ({ status }) => ({ verb: 'abort', nonce: 'n1', buildID: status!.targetVersion!.buildID }),
    onWait() {},
  });
  return { result, world };
}

test('a write whose reply was lost is not sent twice', async () => {
  const { result, world } = race((_, store, { answer }) => {
    store();
    answer();
    throw new KubeError(0, 'socket hang up');
  });
  expect(await result).toMatchObject({ message: 'done' });
  expect(world.stored).toHaveLength(1);
});

test('after a conflict the command is still meant for the build that was seen first', async () => {
  const { result, world } = race((count, store, { object, answer }) => {
    object.status.targetVersion.buildID = 'v3';
    if (count === 1) throw new KubeError(409, 'conflict');
    store();
    answer();
  });
  await result;
  expect(world.stored.map((text) => JSON.parse(text!).buildID)).toEqual(['v2']);
});

test('an answer that beats the withdrawal counts', async () => {
  const { result, world } = race((count, store, { giveUp, answer }) => {
    giveUp();
    if (count === 1) return store();
    answer();
    throw new KubeError(409, 'conflict');
  });
  expect(await result).toMatchObject({ accepted: true });
  expect(world.stored).not.toContain(null);
});

test('a write whose reply was lost is withdrawn too', async () => {
  const { result, world } = race((count, store, { giveUp }) => {
    store();
    giveUp();
    if (count === 1) throw new KubeError(0, 'socket hang up');
  });
  await expect(result).rejects.toThrow('was withdrawn');
  expect(world.stored.at(-1)).toBeNull();
});

test('a withdrawal that fails says how to do it by hand', async () => {
  const { result } = race((count, store, { giveUp }) => {
    if (count > 1) throw new KubeError(0, 'refused');
    store();
    giveUp();
  });
  await expect(result).rejects.toThrow(/may still run.*kubectl annotate wd orders -n shop shiftboss\/command-/);
});

test('a command that somebody else removes is not waited for', async () => {
  const { result } = race((_, store, { object }) => {
    store();
    setImmediate(() => delete object.metadata.annotations);
  });
  await expect(result).rejects.toThrow('removed or replaced before an answer was seen');
});
