// For objects of kinds whose schema we do not know.

export type JsonMap = Record<string, unknown>;

export const isMap = (value: unknown): value is JsonMap =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const isEmptyMap = (value: unknown) => isMap(value) && Object.keys(value).length === 0;

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function valueAt(root: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => (isMap(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);
}

export function mapAt(root: unknown, ...path: string[]): JsonMap | undefined {
  const value = valueAt(root, ...path);
  return isMap(value) ? value : undefined;
}

/** The maps in the list at the path. */
export function mapsAt(root: unknown, ...path: string[]): JsonMap[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value.filter(isMap) : [];
}

/** The maps and lists of each level, outermost first. It does not recurse: the API server stores deeper than our stack. */
function* levelsOf(root: unknown): Generator<object[]> {
  const isNest = (value: unknown) => typeof value === 'object' && value !== null;
  for (let level = [root].filter(isNest); level.length > 0; ) {
    yield level;
    level = level.flatMap((nest): unknown[] => Object.values(nest)).filter(isNest);
  }
}

/** Every map at any depth, through lists too. */
export function mapsWithin(root: unknown): JsonMap[] {
  return [...levelsOf(root)].flat().filter(isMap);
}

/** `{}` and `[1]` have one level. */
export function isDeeperThan(root: unknown, most: number): boolean {
  const levels = levelsOf(root);
  for (let count = 0; count <= most; count++) if (levels.next().done) return false;
  return true;
}

/** A deep copy with each string value changed. Keys stay. */
export function mapStrings<T>(root: T, change: (text: string) => string): T {
  return JSON.parse(JSON.stringify(root), (_, value: unknown) =>
    typeof value === 'string' ? change(value) : value,
  ) as T;
}

export function sortedJson(root: unknown): string {
  return JSON.stringify(root, (_, value: unknown) =>
    isMap(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}

/** What plain data comes back as from JSON, at a fraction of the cost: above all, without what is undefined. */
export function asStored(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : null;
  if (Array.isArray(value)) return value.map((item) => asStored(item) ?? null);
  if (!isMap(value)) return value;
  const stored: JsonMap = {};
  for (const key in value) if (value[key] !== undefined) stored[key] = asStored(value[key]);
  return stored;
}

/** Deep equality of plain data, several times quicker than Node's. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => isSameJson(item, b[index]));
  if (!isMap(a) || !isMap(b)) return false;
  const keys = Object.keys(a);
  return (
    keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && isSameJson(a[key], b[key]))
  );
}
