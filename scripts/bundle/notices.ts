import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BundledPackage } from './packages.ts';

export const NOTICES_FILE = 'THIRD-PARTY-NOTICES.txt';

const LEGAL_FILE = /^(licen[sc]e|copying|notice|copyright)([-.].*)?$/i;
const RULE = '='.repeat(80);

/** Each package's licence and notice files, word for word. */
export function notices(packages: BundledPackage[]): string {
  const sections = packages.map(
    (one) => `${RULE}\n${one.name} ${one.version} (${one.license})\n${RULE}\n\n${termsOf(one)}\n`,
  );
  return ['Shiftboss bundles code of the packages below, each under its own licence.\n', ...sections].join('\n');
}

function termsOf({ name, directory, license, author }: BundledPackage): string {
  const files = readdirSync(directory, { withFileTypes: true }).filter(
    (entry) => entry.isFile() && LEGAL_FILE.test(entry.name),
  );
  const texts = files.map((file) => readFileSync(join(directory, file.name), 'utf8').trim());
  if (texts.length > 0) return texts.join('\n\n');
  if (license !== 'MIT' || !author)
    throw new Error(`${name} has no licence file, so its notice under ${license} is unknown`);
  const ours = readFileSync('LICENSE', 'utf8');
  const terms = ours.slice(ours.indexOf('Permission is hereby granted')).trim();
  return `The package has no licence file. It names its author, ${author}, and the MIT licence:\n\n${terms}`;
}
