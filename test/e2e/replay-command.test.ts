import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { shellWord } from '../../src/support/text.ts';
import { causesIn, testEveryEdit, testUnusualWorkers, useTemporalAlone } from '../support/replay-cases.ts';
import { replayScene } from '../support/replay-scene.ts';

const temporal = useTemporalAlone();

testEveryEdit(temporal, ['typescript', 'python']);
testUnusualWorkers(temporal, 'python');

describe('the command', () => {
  let scene: Awaited<ReturnType<typeof replayScene>>;
  const EDITED = { EDITED: '1' };
  const all = ['--deployment', 'shop'];

  beforeAll(async () => {
    scene = await replayScene(temporal, 'python', 'shop');
    await scene.order('legacy/rare', 'waiting', 'legacy');
    await Promise.all(['same/1', 'same/2', 'same/3', 'renamed/\u001b[31m'].map((id) => scene.order(id, 'sleeping')));
    await scene.untilListed("TemporalWorkflowVersioningBehavior = 'AutoUpgrade'", 5);
    await scene.stopFirstBuild();
  });

  test('prints a table by type, and the words of a failure only on request', async () => {
    const { out, code } = await scene.replay(all, EDITED);
    expect(out).toMatch(/^order +3 +1 +0 +0 +renamed\/ \[31m \(run [-\w]+\) at event \d+$/m);
    expect([code, out.includes('TMPRL1100'), out.trim().split('\n').at(-1)]).toEqual([
      1,
      false,
      'Failed: 2 workflows did not replay.',
    ]);
    expect((await scene.replay([...all, '--show-failures'], EDITED)).out).toContain('TMPRL1100');
  });

  test('takes a sample that has the rare type', async () => {
    const { out, code } = await scene.replay([...all, '--build', 'v1', '--max-workflows', '2']);
    expect([code, out]).toEqual([0, expect.stringMatching(/legacy +1 [^]*order +1 [^]*in a sample of 2 out of 5/)]);
  });

  test('does not blame the build for what fails on the baseline too', async () => {
    const baseline = ['--baseline', scene.command.map(shellWord).join(' '), '-o', 'json'];
    const same = await scene.replay([...all, ...baseline], EDITED);
    expect([same.code, Object.values(causesIn(same.out))]).toEqual([0, ['brokenAlready', 'brokenAlready']]);
    const onlyNew = await scene.replay([...all, ...baseline], {}, ['env', 'EDITED=1', ...scene.command]);
    expect(onlyNew.code).toBe(1);
  });

  test("reads what Temporal's CLI exports, with no server", async () => {
    const folder = join(temporal.directory, 'histories');
    await mkdir(folder);
    for (const [index, id] of ['same/1', 'legacy/rare'].entries()) {
      const command = [
        temporal.programs.temporal,
        'workflow',
        'show',
        `--address=${temporal.address}`,
        '-w',
        id,
        '-o',
        'json',
      ];
      await writeFile(join(folder, `${index}.json`), await temporal.supervisor.run({ command }, { timeoutMs: 30_000 }));
    }
    const { out } = await scene.replay(['-f', folder, '-o', 'json'], { ...EDITED, TEMPORAL_ADDRESS: '' });
    expect([JSON.parse(out).counts.Compatible, causesIn(out)]).toEqual([1, { 'legacy/rare': 'unknownType' }]);
  });

  test('skips and counts a history that is too large', async () => {
    const large = await scene.client.workflow.start('order', { taskQueue: 'shop', workflowId: 'large' });
    for (let sent = 0; sent < 3; sent++) await large.signal('note', Buffer.alloc(400_000));
    await scene.untilListed("WorkflowId = 'large'", 1);
    const { out, code } = await scene.replay([
      '--query',
      "WorkflowId IN ('large', 'same/1')",
      '--max-history-mib',
      '1',
      '-o',
      'json',
    ]);
    expect([code, causesIn(out)]).toEqual([0, { large: 'tooLarge' }]);
  });

  test('never passes with nothing replayed', async () => {
    const endings = await Promise.all([
      scene.replay(['--deployment', 'other']),
      scene.replay(all, {}, ['sh', '-c', 'echo no database; exit 3']),
      scene.replay([...all, '--timeout', '1s'], {}, ['sleep', '60']),
      scene.replay(all, { TEMPORAL_TASK_QUEUE: 'another' }),
    ]);
    expect(endings).toMatchObject([
      { code: 1, err: expect.stringContaining('has no open auto-upgrade workflow') },
      { code: 1, err: expect.stringMatching(/no database\n.*ended with exit code 3 before it polled/) },
      { code: 1, err: expect.stringContaining('did not poll in time') },
      { code: 1, out: expect.stringContaining('does not poll its task queue') },
    ]);
  });
});
