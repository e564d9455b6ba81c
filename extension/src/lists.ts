// The state's values are replaced and never changed, so lists of them are compared by identity.

/** Turns one list of items into the next, as Array.splice does. */
export interface Splice<T> {
  start: number;
  remove: number;
  items: T[];
}

/** Returns the smallest splice between two lists. */
export function spliceBetween<T>(old: readonly T[], next: readonly T[]): Splice<T> | undefined {
  const shared = Math.min(old.length, next.length);
  let start = 0;
  let tail = 0;
  while (start < shared && old[start] === next[start]) start++;
  while (tail < shared - start && old.at(-1 - tail) === next.at(-1 - tail)) tail++;
  const splice = { start, remove: old.length - start - tail, items: next.slice(start, next.length - tail) };
  return splice.remove + splice.items.length ? splice : undefined;
}

export function sameItems<T>(a: readonly T[], b: readonly T[]): boolean {
  return spliceBetween(a, b) === undefined;
}
