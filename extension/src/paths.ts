import { realpathSync } from "node:fs";
import { join, sep } from "node:path";
import * as vscode from "vscode";

const realRoots = new WeakMap<vscode.WorkspaceFolder, string>();

export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path; // a folder that is gone holds no file to name
  }
}

function realRoot(folder: vscode.WorkspaceFolder): string {
  const root = realRoots.get(folder) ?? realPath(folder.uri.fsPath);
  realRoots.set(folder, root);
  return root;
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
