import { realpathSync } from "node:fs";
import { join, sep } from "node:path";
import * as vscode from "vscode";

const realRoots = new WeakMap<vscode.WorkspaceFolder, string>();

function realRoot(folder: vscode.WorkspaceFolder): string {
  try {
    if (!realRoots.has(folder)) realRoots.set(folder, realpathSync(folder.uri.fsPath));
  } catch {
    // A folder that is gone holds no file to name.
  }
  return realRoots.get(folder) ?? folder.uri.fsPath;
}

/** The server names files by their real paths. The editor knows them by the folder as it was opened, which may be through a link. */
export function editorUri(...segments: string[]): vscode.Uri {
  const path = join(...segments);
  for (const folder of vscode.workspace.workspaceFolders ?? []) {
    const root = realRoot(folder) + sep;
    if (path.startsWith(root)) return vscode.Uri.joinPath(folder.uri, path.slice(root.length));
  }
  return vscode.Uri.file(path);
}
