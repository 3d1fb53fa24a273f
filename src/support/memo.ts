/** Remembers a pure function's result for each object, which must not change. A pass plans several times over the same ones. */
export function memoised<K extends object, V>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, V>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as V;
  };
}

/** Like `memoised`, for large results that are soon no longer asked for: the garbage collector may take them. */
export function memoisedLoosely<K extends object, V extends object>(compute: (key: K) => V): (key: K) => V {
  const results = new WeakMap<K, WeakRef<V>>();
  return (key) => {
    const held = results.get(key)?.deref();
    if (held) return held;
    const result = compute(key);
    results.set(key, new WeakRef(result));
    return result;
  };
}
