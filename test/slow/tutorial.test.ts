import { mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Supervisor } from '../../src/sandbox/supervisor.ts';
import { eventually } from '../support/eventually.ts';
import { blocksOf } from '../support/markdown.ts';

const END_OF_STEP = '--- end of step ---';

/** Each block of commands on the page, with the output that the page shows for it. */
function stepsOfTutorial() {
  const blocks = blocksOf(readFileSync('docs/tutorial.md', 'utf8'));
  return blocks.flatMap(({ language, text }, index) => {
    const next = blocks[index + 1];
    return language === 'sh' ? [{ commands: text, shown: next?.language === 'text' ? next.text : '' }] : [];
  });
}

/** Makes a text independent of line breaks, of the hashes in build IDs, and of how many orders reached a build. */
function withoutChance(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/\b(v\d)-[0-9a-z]{4}\b/g, '$1-HASH')
    .replace(/\b([2-9]|[1-9]\d+)(?= of \d| Order| workflows)/g, 'MANY')
    .replace(/(?<=\b(?:0|MANY) of )([2-9]|[1-9]\d+)\b/g, 'MANY');
}

/** Expects the page's lines in the output, in their order. An ellipsis stands for anything. */
function expectShown(output: string, shown: string): void {
  let rest = withoutChance(output);
  for (const piece of shown.split(/[\n…]/).map((part) => withoutChance(part).trim())) {
    expect(rest, `the output was:\n${output}`).toContain(piece);
    rest = rest.slice(rest.indexOf(piece) + piece.length);
  }
}

/** Opens terminals in an empty directory, with the built command on their PATH. */
function useTerminals() {
  const directory = mkdtempSync(join(tmpdir(), 'shiftboss-'));
  const supervisor = new Supervisor(directory);
  onTestFinished(() => supervisor.close());
  const bin = join(directory, 'bin');
  mkdirSync(bin);
  symlinkSync(resolve('dist/shiftboss.js'), join(bin, 'shiftboss'));
  // These say where packages and programs come from. The user's own cluster and Temporal server stay out.
  const sources = Object.entries(process.env).filter(([name]) =>
    /^(PIP_|SSL_CERT_|XDG_|SHIFTBOSS_)|_PROXY$/i.test(name),
  );
  const env = { ...Object.fromEntries(sources), PATH: `${bin}${delimiter}${process.env.PATH}` };

  return (name: string, script: string) => {
    writeFileSync(join(directory, `${name}.sh`), script);
    const command = ['bash', '-e', '-O', 'expand_aliases', `${name}.sh`];
    const shell = supervisor.start({ command, env, cwd: directory }, join(directory, `${name}.log`));
    let hasExited = false;
    void shell.exited.then(() => (hasExited = true));
    const output = () => readFileSync(shell.logFile, 'utf8');
    const until = async (isThere: (output: string) => boolean) => {
      await eventually(
        () => `the ${name} terminal, which shows:\n${output()}`,
        () => hasExited || isThere(output()),
        300_000,
      );
      expect(isThere(output()), `the ${name} terminal ended with:\n${output()}`).toBe(true);
      return output();
    };
    return { ...shell, until };
  };
}

test("the tutorial's commands work, and print what it shows", async () => {
  const [start, ...steps] = stepsOfTutorial();
  expect(steps.filter(({ shown }) => shown).length).toBeGreaterThan(5);
  const open = useTerminals();

  const first = open('first', `exec ${start!.commands}`);
  const instructions = await first.until((output) => output.includes('Press Ctrl-C'));
  const pasted = instructions.match(/^ +(export|alias) .*$/gm)!;
  expect(pasted).toHaveLength(4);

  const typed = steps.map(({ commands }) => `${commands}echo '${END_OF_STEP}'`);
  const second = open('second', [...pasted, ...typed, 'wait'].join('\n'));
  for (const [index, { shown }] of steps.entries()) {
    const output = await second.until((text) => text.split(END_OF_STEP).length > index + 1);
    expectShown(output.split(END_OF_STEP)[index]!, shown);
  }

  // Ctrl-C ends the sandbox, and with it the stream of orders that the second terminal waits for.
  first.kill('SIGINT');
  expect(await first.exited).toEqual({ code: 0, signal: null });
  expect(await second.exited).toEqual({ code: 0, signal: null });
});
