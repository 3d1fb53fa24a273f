import { InvalidArgumentError } from 'commander';
import { type AllowedResource, parseAllowedResources } from '../api/allowed-resources.ts';
import { parseDuration } from '../api/duration.ts';
import { LONGEST_REASON } from '../api/names.ts';
import { messageOf } from '../support/errors.ts';

const TYPE = /^(wd|wdeployment|workerdeployments?)((\.v1alpha1)?\.temporal\.io)?$/i;
const NAME = /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/;

export const isOurType = (word: string) => TYPE.test(word);

/** Takes `orders`, `wd/orders` and `wd orders`. */
export function parseName(words: string[]): string {
  const parts = words.flatMap((word) => word.split('/'));
  const name = parts.at(-1) ?? '';
  const type = parts.at(-2);
  if (parts.length > 2 || (type !== undefined && !isOurType(type)))
    throw new Error(`"${words.join(' ')}" is not one WorkerDeployment: write NAME or wd/NAME, and a namespace with -n`);
  if (!NAME.test(name)) throw new Error(`"${name}" is not a name: it takes lower-case letters, digits and "-"`);
  return name;
}

/** kubectl takes `-n=shop` too. */
export const withoutEquals = (text: string) => text.replace(/^=/, '');

/** An unset shell variable must not silently mean "any build" or "the usual cluster". */
export function parseText(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('It is empty. Give a value, or leave the option out.');
  return text;
}

export function parseReason(text: string): string {
  if (text.length > LONGEST_REASON) throw new InvalidArgumentError(`Write at most ${LONGEST_REASON} characters.`);
  return parseText(text);
}

/** In milliseconds. As in kubectl, 0 means no limit. */
export function parseTimeout(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError('Write a duration such as 90s or 10m, or 0 for no limit.');
  return ms;
}

export function wholeNumber(least: number, most?: number): (text: string) => number {
  return (text) => {
    const count = /^\d{1,9}$/.test(text) ? Number(text) : -1;
    if (count >= least && count <= (most ?? count)) return count;
    throw new InvalidArgumentError(
      most === undefined ? `Write a whole number, ${least} or more.` : `Write a number from ${least} to ${most}.`,
    );
  };
}

export const parseCount = wholeNumber(0);

export function parseKinds(text: string): AllowedResource[] {
  try {
    return parseAllowedResources(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}
