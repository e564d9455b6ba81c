import { relative, sep } from "node:path";
import * as vscode from "vscode";
import { bestMatches } from "./fuzzy";

const maxFiles = 50_000;
const freshForMs = 5000;

/** Returns a search of a folder's file names, for `@`. One listing serves a burst of keystrokes. */
export function fileFinder(): (root: string, query: string) => Promise<string[]> {
  let last: { root: string; until: number; paths: Promise<string[]> } | undefined;
  return async (root, query) => {
    if (last?.root !== root || last.until < Date.now()) last = { root, until: Date.now() + freshForMs, paths: list(root) };
    return bestMatches(await last.paths, query);
  };
}

async function list(root: string): Promise<string[]> {
  const settings = vscode.workspace.getConfiguration(undefined, vscode.Uri.file(root));
  const hidden = Object.entries({ ...settings.get<object>("files.exclude"), ...settings.get<object>("search.exclude") })
    .filter(([glob, on]) => on === true && !glob.includes("{")) // braces do not nest
    .map(([glob]) => glob);
  const found = await vscode.workspace.findFiles(new vscode.RelativePattern(root, "**"), `{${hidden.join(",")}}`, maxFiles);
  return found.map(({ fsPath }) => relative(root, fsPath).replaceAll(sep, "/"));
}
