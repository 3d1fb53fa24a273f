import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import type { Message } from '../../../src/notify/message.ts';
import { requestFor } from '../../../src/notify/request.ts';

const message: Message = {
  id: 'one',
  type: 'aborted',
  time: '2026-01-01T00:00:00Z',
  reason: 'RolloutAborted',
  message: 'fails, as in größe-✓',
  namespace: 'shop',
  name: 'orders',
};
const url = 'https://hooks.example/secret-path';
const secretOf = (letter: string) => `whsec_${btoa(letter.repeat(32))}`;

test('while a signing secret is rotated, a receiver with either one accepts the request', () => {
  const signingSecret = `\uFEFF${secretOf('a')}\r\n${secretOf('b')}\r\n`;
  const { body, headers } = requestFor('webhook', { url: `\uFEFF${url}\r\n`, signingSecret }, message, Date.now());
  for (const letter of 'ab') expect(new Webhook(secretOf(letter)).verify(body, headers)).toMatchObject({ id: 'one' });
  expect(() => new Webhook(secretOf('c')).verify(body, headers)).toThrow();
});

test.for<[object, RegExp]>([
  [{}, /no key url/],
  [{ url: `"${url}"` }, /without quotes/],
  [{ url: 'file:///etc/passwd' }, /https:/],
  [{ url: Buffer.from(url, 'utf16le').toString() }, /UTF-8/],
  [{ url }, /signingSecret is missing/],
  [{ url, signingSecret: 'whsec_c2hvcnQ=' }, /signingSecret/],
])('a Secret with %j is explained, and not quoted', ([address, complaint]) => {
  const make = () => requestFor('webhook', address, message, 0);
  expect(make).toThrow(complaint);
  expect(make).not.toThrow(/secret-path/);
});

test("a long message stays within Slack's limits, with no escape cut in two", () => {
  const long = { ...message, namespace: 'n'.repeat(63), name: 'o'.repeat(90), message: '<'.repeat(1500) };
  const { blocks } = JSON.parse(requestFor('slack', { url }, long, 0).body);
  expect(blocks[0].text.text.length).toBeLessThanOrEqual(150);
  expect(blocks[1].text.text).toMatch(/^(&lt;){749}…$/);
});
