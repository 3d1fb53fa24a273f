// Writes what the image holds into a new directory.
import { writeEdition } from './bundle/editions.ts';

const [target] = process.argv.slice(2);
if (!target) throw new Error('name the directory to write to, as in `npm run bundle -- /tmp/bundle`');
await writeEdition('image', target);
