// JSON values, spelled as Go's encoding/json spells them.

export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function goString(text: string): string {
  // Go's decoder has already turned a lone surrogate into U+FFFD by the time its encoder runs.
  return JSON.stringify(text.replace(/\p{Surrogate}/gu, '\ufffd')).replace(
    /[<>&\u2028\u2029]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Go orders strings by UTF-8 bytes. JavaScript's own order, by UTF-16 units, differs above U+FFFF. */
export function compareBytewise(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function sortedEntries(object: JsonObject): [string, unknown][] {
  return Object.entries(object)
    .filter(([, value]) => value !== undefined)
    .sort(([a], [b]) => compareBytewise(a, b));
}

/** Any JSON value, with sorted keys. It does not recurse: the API server stores nesting deeper than our stack. */
export function goJson(root: unknown): string {
  let json = '';
  const pending: { before: string; value?: unknown }[] = [{ before: '', value: root ?? null }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { before, value } = next;
    json += before;
    if (value === undefined) continue;
    if (typeof value !== 'object' || value === null) {
      json += typeof value === 'string' ? goString(value) : JSON.stringify(value);
      continue;
    }
    const members = isJsonObject(value)
      ? sortedEntries(value).map(([key, member]) => ({ label: `${goString(key)}:`, member }))
      : (value as unknown[]).map((member) => ({ label: '', member }));
    json += isJsonObject(value) ? '{' : '[';
    pending.push({ before: isJsonObject(value) ? '}' : ']' });
    const steps = members.map(({ label, member }, i) => ({ before: (i ? ',' : '') + label, value: member ?? null }));
    for (const step of steps.reverse()) pending.push(step);
  }
  return json;
}
