// Reads as much of Markdown as the docs use.

export interface Block {
  language: string;
  /** Without the indentation of a list item that it is in. */
  text: string;
  /** Of its opening fence. */
  line: number;
}

const FENCED = /^( *)(`{3,})(\w*).*\n([\s\S]*?)^ *\2$/gm;

export function blocksOf(markdown: string): Block[] {
  return [...markdown.matchAll(FENCED)].map(({ 1: indent = '', 3: language = '', 4: body = '', index }) => ({
    language,
    text: body.replaceAll(new RegExp(`^${indent}`, 'gm'), ''),
    line: markdown.slice(0, index).split('\n').length,
  }));
}

/** Where its links and images lead, whether they are written inline or as references. */
export function linksOf(markdown: string): string[] {
  const prose = markdown.replaceAll(FENCED, '').replaceAll(/`[^`\n]*`/g, 'code');
  const links = prose.matchAll(/\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)/gm);
  return [...links].map(([, inline, reference]) => inline ?? reference ?? '');
}

/** The anchors that GitHub gives its headings. */
export function anchorsOf(markdown: string): string[] {
  const headings = [...markdown.replaceAll(FENCED, '').matchAll(/^#+ +(.+)$/gm)];
  const slugs = headings.map(([, heading = '']) =>
    heading
      .replaceAll(/\]\([^)]*\)/g, '')
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
  return slugs.map((slug, index) => {
    const earlier = slugs.slice(0, index).filter((other) => other === slug).length;
    return earlier === 0 ? slug : `${slug}-${earlier}`;
  });
}
