// Packs the small plugin into the checkout, with a krew manifest beside it. Prints the archive's path.
import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { sha256Of } from './bundle/checksums.ts';
import { KREW_FILE, krewManifest } from './bundle/krew.ts';
import { packPlugin } from './bundle/pack-plugin.ts';

const archive = await packPlugin(resolve());
await writeFile(KREW_FILE, krewManifest({ uri: pathToFileURL(archive).href, sha256: sha256Of(archive) }));
console.log(archive);
