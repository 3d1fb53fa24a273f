/** As Kubernetes writes times: RFC 3339, to whole seconds. */
export function toTimestamp(ms: number): string;
export function toTimestamp(ms: number | undefined): string | undefined;
export function toTimestamp(ms: number | undefined): string | undefined {
  return ms === undefined ? undefined : new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}

export function fromTimestamp(text: string | undefined): number | undefined {
  const ms = Date.parse(text ?? '');
  return Number.isNaN(ms) ? undefined : ms;
}

/** To the millisecond, for a time that is read back and compared. */
export function toExactTimestamp(ms: number): string {
  return new Date(ms).toISOString();
}
