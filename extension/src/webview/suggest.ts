import type { SlashCommand } from "../protocol.gen";
import { baseName } from "../wording";

export interface Suggestion {
  label: string;
  hint: string;
  description: string;
  /** What replaces the word. */
  insert: string;
}

/** The text that is being completed: from `start` to the caret. */
export interface Word {
  kind: "command" | "file";
  start: number;
  query: string;
}

export function wordAt(text: string, caret: number): Word | undefined {
  const before = text.slice(0, caret);
  const mention = /(?<=^|\s)@(\S*)$/.exec(before);
  if (mention) return { kind: "file", start: mention.index, query: mention[1] ?? "" };
  return /^\/.*$/.test(before) && caret === text.length ? { kind: "command", start: 0, query: before.slice(1) } : undefined;
}

/** An exact match comes first, so that Enter runs it. */
export function suggestCommands(commands: readonly SlashCommand[], query: string): Suggestion[] {
  return commands
    .filter(({ name }) => name.startsWith(query.toLowerCase()))
    .sort((a, b) => Number(b.name === query) - Number(a.name === query))
    .map(({ name, arguments: hint = "", description }) => ({ label: `/${name}`, hint, description, insert: `/${name}${hint && " "}` }));
}

export function suggestFiles(paths: string[]): Suggestion[] {
  return paths.map((path) => {
    const label = baseName(path);
    return { label, hint: "", description: path.slice(0, -label.length - 1), insert: /\s/.test(path) ? `@"${path}" ` : `@${path} ` };
  });
}

/**
 * Returns the index of the suggestion that Enter takes before the user has chosen one, or -1 if Enter sends. A word after
 * "@" may be mere prose, and "/goal " must not become a control.
 */
export function preselected(text: string, word: Word): number {
  return word.kind === "command" && !text.endsWith(" ") ? 0 : -1;
}
