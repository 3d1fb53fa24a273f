export const between = (source: { random(): number }, least: number, most: number) =>
  least + Math.floor(source.random() * (most - least + 1));

/** Steps name things by position, so that they stay meaningful when a history is shrunk. */
export const nth = <T>(items: T[], index: number): T | undefined => items[index % items.length];
