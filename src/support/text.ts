export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** The first few, so that a message stays short however many there are. */
export function listed(items: readonly string[], most = 5, separator = ', '): string {
  const rest = items.length - most;
  return items.slice(0, most).join(separator) + (rest > 0 ? ` and ${rest} more` : '');
}

/** Makes text from elsewhere safe to show in a terminal, and bounds its length. */
export function printable(text: string, longest: number): string {
  const plain = text.replace(/[\p{Cc}\p{Bidi_Control}]+/gu, ' ');
  return (plain.length > longest ? `${plain.slice(0, longest - 1)}…` : plain).replace(/\p{Cs}/gu, '\uFFFD');
}

/** One word of a POSIX shell's command line, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
