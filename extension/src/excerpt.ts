// Puts a place in a file into words for the worker.
import { baseName, oneLine } from "./wording";

/** As the editor counts: from 0, and up to but without the end. */
interface Range {
  start: { line: number };
  end: { line: number; character: number };
}

interface Problem {
  range: Range;
  message: string;
  source?: string;
  code?: string | number | { value: string | number };
}

/** "line 4" or "lines 4-9". */
export function linesOf({ start, end }: Range): string {
  const last = end.character === 0 ? end.line - 1 : end.line;
  return last > start.line ? `lines ${start.line + 1}-${last + 1}` : `line ${start.line + 1}`;
}

/** An attachment that says where its text is from. */
export function excerpt(path: string, lines: string, text: string): { name: string; text: string } {
  return { name: `${baseName(path)} (${lines})`, text: `From ${path}, ${lines}:\n\n${text}` };
}

/** These keep an objective within its 10,000 characters. */
const maxProblems = 10;
const maxMessage = 700;

export function fixObjective(path: string, problems: readonly Problem[]): string {
  const lines = problems.slice(0, maxProblems).map(({ range, message, source, code }) => {
    const origin = oneLine([source, typeof code === "object" ? code.value : code].join(" "));
    return `- ${linesOf(range)}: ${oneLine(message, maxMessage)}${origin && ` (${origin})`}`;
  });
  return [`Fix what the editor reports in ${path}, at its cause and without silencing it:`, ...lines].join("\n");
}
