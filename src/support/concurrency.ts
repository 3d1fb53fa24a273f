/** Works through the items in order, with at most `atOnce` of them under way. */
export async function forEachAtOnce<T>(
  items: readonly T[],
  atOnce: number,
  work: (item: T) => Promise<void>,
): Promise<void> {
  // The lanes share one iterator, so each item is taken once.
  const pending = items.values();
  const lane = async () => {
    for (const item of pending) await work(item);
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
}
