export function jsonPayload(text: string) {
  return { metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from(JSON.stringify(text)) };
}

export function mapValues<T>(entries: Record<string, string>, convert: (text: string) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(entries).map(([key, text]) => [key, convert(text)]));
}
