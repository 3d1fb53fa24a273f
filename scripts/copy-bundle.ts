// Copies what the image holds into a new directory: the built command, without the example worker or any package.
import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

const [target] = process.argv.slice(2);
if (!target) throw new Error('name the directory to copy to, as in `npm run bundle -- /tmp/bundle`');

const superseded = (await readFile('dist/.npmignore', 'utf8')).split('\n').map((path) => join('dist', path));
await mkdir(target, { recursive: true });
await cp('dist/chunks', join(target, 'chunks'), { recursive: true, filter: (path) => !superseded.includes(path) });
await cp('dist/shiftboss.js', join(target, 'shiftboss.js'));
await cp('LICENSE', join(target, 'LICENSE'));
await writeFile(join(target, 'package.json'), '{ "type": "module" }\n');
