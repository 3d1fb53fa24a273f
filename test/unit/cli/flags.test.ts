import { Command, CommanderError } from 'commander';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addRunOptions, withGoFlags } from '../../../src/cli/run-options.ts';
import { parseName, wholeNumber } from '../../../src/plugin/arguments.ts';

const SEEDED = { seed: 1, numRuns: 300 };
const label = fc.stringMatching(/^[a-z0-9]([-a-z0-9]{0,20}[a-z0-9])?$/);

function optionsOf(...words: string[]) {
  const command = addRunOptions(new Command().exitOverride().configureOutput({ writeErr: () => {} }));
  return command.parse(withGoFlags(words), { from: 'user' }).opts();
}

test('a bind address gives back its host and port', () => {
  const host = fc.oneof(fc.constant(''), fc.domain(), fc.ipV4(), fc.ipV6());
  const property = fc.property(host, fc.nat(65_535), (host, port) => {
    const address = host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
    expect(optionsOf(`--metrics-bind-address=${address}`).metricsBindAddress).toEqual({
      host: host || undefined,
      port,
    });
  });
  fc.assert(property, SEEDED);
});

test('a list of namespaces survives spaces, repeats and stray commas', () => {
  const property = fc.property(fc.uniqueArray(label), fc.constantFrom(',', ' , ', ',,'), (names, comma) => {
    expect(optionsOf(`--watch-namespaces=${[...names, ...names].join(comma)}`).watchNamespaces).toEqual(names);
  });
  fc.assert(property, SEEDED);
});

test('a flag means the same with one dash, and its value is left alone', () => {
  const identity = fc.oneof(fc.stringMatching(/^[-a-z=/]{1,12}$/), fc.constant('-leader-elect'));
  const property = fc.property(identity, (identity) => {
    for (const dashes of ['-', '--'])
      expect(optionsOf(`${dashes}predecessor-identities=${identity}`).predecessorIdentities).toEqual([identity]);
  });
  fc.assert(property, SEEDED);
});

const IS_SOUND: Record<string, (value: any) => boolean> = {
  'metrics-bind-address': (address) => address === false || (address.port <= 65_535 && address.host !== ''),
  'watch-namespaces': (names) => names.every((name: string) => /^[a-z0-9-]{1,63}$/.test(name)),
  'default-min-versions-to-keep': (count) => Number.isSafeInteger(count) && count >= 0,
  'settled-check-interval': (ms) => Number.isSafeInteger(ms) && ms >= 1000,
  'prometheus-address': (url) => ['http:', 'https:'].includes(url.protocol) && url.hostname !== '',
  'leader-elect': (value) => typeof value === 'boolean',
};

test.for(Object.entries(IS_SOUND))('--%s takes a sound value, or refuses by name', ([flag, isSound]) => {
  const piece = fc.constantFrom(...'0 1 80 99999 : [ ] , - . s m t a A e http:// ftp://'.split(' '), ' ', '\n');
  const key = flag.replace(/-(\w)/g, (_, letter) => letter.toUpperCase());
  const seen = new Set<string>();
  const property = fc.property(fc.array(piece, { maxLength: 4 }), (pieces) => {
    let value: unknown;
    try {
      value = optionsOf(`--${flag}=${pieces.join('')}`)[key];
    } catch (error) {
      seen.add('refused');
      return error instanceof CommanderError && error.message.includes(`--${flag}`);
    }
    seen.add('taken');
    return isSound(value);
  });
  fc.assert(property, { ...SEEDED, numRuns: 2000 });
  expect(seen).toEqual(new Set(['taken', 'refused']));
});

test('a whole number is taken within its bounds, and only as digits', () => {
  const property = fc.property(fc.integer({ min: -5, max: 30 }), fc.nat(10), fc.nat(10), (count, least, span) => {
    const parse = wholeNumber(least, least + span);
    if (count >= least && count <= least + span) expect(parse(String(count))).toBe(count);
    else expect(() => parse(String(count))).toThrow(`from ${least} to ${least + span}`);
    for (const text of [`${count}.0`, `${count}e0`, `0x${count}`, ` ${count}`, ''])
      expect(() => parse(text)).toThrow('Write');
  });
  fc.assert(property, SEEDED);
});

test('a name is the same in each of its forms, and never holds part of a path', () => {
  const type = fc.constantFrom('wd', 'WorkerDeployment', 'workerdeployments.temporal.io');
  const property = fc.property(label, type, fc.constantFrom('/', '?', '#', '%', ' ', '\n'), (name, type, stray) => {
    for (const words of [[name], [type, name], [`${type}/${name}`]]) expect(parseName(words)).toBe(name);
    expect(() => parseName([type, `${name}${stray}${name}`])).toThrow('is not');
  });
  fc.assert(property, SEEDED);
});
