export interface ImageReference {
  /** The repository, without its registry. */
  path: string;
  tag?: string;
  /** The digest, without its algorithm. */
  digestHex?: string;
}

// Docker's reference grammar, taken piece by piece: as one expression it backtracks badly in JavaScript.
const TAG = /^\w[\w.-]{0,127}$/;
const DIGEST = /^(?:sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128})$/;
const PATH_SEGMENT = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;
const HOST_AND_PORT = /^(?:\[[a-fA-F0-9:]+\]|([a-zA-Z0-9.-]+))(?::\d+)?$/;
const MAX_PATH_LENGTH = 255;

/** Undefined when the text is not a valid reference. Nothing is filled in: no `docker.io`, `library` or `latest`. */
export function parseImage(image: string): ImageReference | undefined {
  const [nameAndTag, digest] = splitAt(image, image.indexOf('@'));
  // A colon before the last slash belongs to the registry.
  const [name, tag] = splitAt(nameAndTag, nameAndTag.indexOf(':', nameAndTag.lastIndexOf('/') + 1));
  const [firstSegment, rest] = splitAt(name, name.indexOf('/'));
  const path = rest !== undefined && isRegistry(firstSegment) ? rest : name;

  if (path.length > MAX_PATH_LENGTH || !path.split('/').every((segment) => PATH_SEGMENT.test(segment)))
    return undefined;
  if (tag !== undefined && !TAG.test(tag)) return undefined;
  if (digest !== undefined && !DIGEST.test(digest)) return undefined;
  return { path, tag, digestHex: digest?.split(':')[1] };
}

function splitAt(text: string, index: number): [before: string, after?: string] {
  return index < 0 ? [text] : [text.slice(0, index), text.slice(index + 1)];
}

function isRegistry(text: string): boolean {
  const match = HOST_AND_PORT.exec(text);
  if (!match) return false;
  const labels = match[1]?.split('.') ?? [];
  return labels.every((label) => label !== '' && !label.startsWith('-') && !label.endsWith('-'));
}
