import { Command } from 'commander';
import { expect, test } from 'vitest';
import { parseName } from '../../../src/plugin/arguments.ts';
import { questionOf } from '../../../src/plugin/completion/question.ts';
import { registerPlugin } from '../../../src/plugin/register.ts';

function program() {
  const command = new Command('shiftboss').exitOverride().configureOutput({ writeErr() {} });
  registerPlugin(command);
  return command;
}

test.each(['orders', 'wd/orders', 'wd orders', 'WorkerDeployment/orders', 'workerdeployments.temporal.io/orders'])(
  '%s is a name',
  (text) => expect(parseName(text.split(' '))).toBe('orders'),
);

test.each(['deploy/orders', 'shop/orders', 'a b', 'wd/', 'wd/a/b', 'a,metadata.name!=b', '..'])('%s is not', (text) => {
  expect(() => parseName(text.split(' '))).toThrow(/is not (one WorkerDeployment|a name)/);
});

test.each([
  [['status', 'a', '--timeout', '5'], 'such as 90s'],
  [['status', 'a', '--image', ''], 'It is empty'],
  [['status', 'a', '--image', 'i', '--build', 'b'], 'cannot be used with'],
  [['undo', 'a', '--to-build', ''], 'It is empty'],
  [['get', 'a', '-o', 'wide'], 'json, yaml'],
  [['abort', 'a', '--full'], 'unknown option'],
  [['-n', 'shop', 'lint', 'file'], 'lint takes no --namespace'],
])('%j is refused', async (words, message) => {
  await expect(program().parseAsync(words, { from: 'user' })).rejects.toThrow(message);
});

test.each<[string, object]>([
  ['pro', { source: expect.arrayContaining(['promote', 'lint']) }],
  ['promote --', { source: expect.arrayContaining(['--full', '--namespace']) }],
  ['list -o ', { source: ['json', 'yaml', 'wide', 'name'] }],
  ['-n shop get ', { source: 'names', cluster: { namespace: 'shop' } }],
  [
    'get -w -nshop --context=prod wd/o',
    { source: 'names', prefix: 'wd/', cluster: { namespace: 'shop', context: 'prod' } },
  ],
  ['get orders ', { source: [] }],
  ['get --context=p', { source: 'contexts', prefix: '--context=' }],
  ['undo wd/orders --to-build ', { source: 'goals', name: 'orders' }],
  ['lint a.yaml ', { source: 'files' }],
  ['rollback orders --to-build ', { source: 'goals', name: 'orders' }],
  ['notify ', { source: ['test', 'help'] }],
  ['completion ', { source: ['bash', 'zsh', 'fish', 'kubectl'] }],
])('completion of "%s"', (line, expected) => {
  expect(questionOf(program(), line.split(' '))).toMatchObject(expected);
});
