import { baseName } from "./wording";

const maxMatches = 30;

/** Returns the paths that hold a query's letters in order: matches in the file's own name first, then shorter paths. */
export function bestMatches(paths: readonly string[], query: string): string[] {
  const wanted = query.toLowerCase();
  return paths
    .map((path) => ({ path, rank: rank(path.toLowerCase(), wanted) }))
    .filter((match) => match.rank >= 0)
    .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length || (a.path < b.path ? -1 : 1))
    .slice(0, maxMatches)
    .map(({ path }) => path);
}

function rank(path: string, wanted: string): number {
  let from = 0;
  for (const letter of wanted) {
    from = path.indexOf(letter, from) + 1;
    if (from === 0) return -1;
  }
  const name = baseName(path);
  return [name.startsWith(wanted), name.includes(wanted), path.includes(wanted), true].indexOf(true);
}
