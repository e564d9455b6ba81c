import { existsSync, statSync } from "node:fs";
import * as vscode from "vscode";
import { editorUri } from "./paths";
import type { Projects } from "./projects";
import type { FileChange } from "./protocol.gen";
import { baseName, inert } from "./wording";

const scheme = "goalpost";

/** A stored tree, and the working tree that it is compared with. */
export interface Stored {
  /** The folder whose server holds the tree. */
  project: string;
  sessionId?: string;
  /** The working tree: that folder, or a background run's worktree. */
  root: string;
  tree: string;
  /** Files that have changed again since the change to be shown, and the tree that has them as it left them. */
  left?: { tree: string; paths: string[] };
}

/** It has the real file's path, or the diff editor would call the file renamed. An empty tree id stands for no file. */
function storedUri(stored: Stored, path: string): vscode.Uri {
  return vscode.Uri.from({ scheme, path: editorUri(stored.root, path).path, query: JSON.stringify({ ...stored, left: undefined, path }) });
}

/** Returns a file as the change left it, unless that is how it is now. */
function leftUri(stored: Stored, path: string): vscode.Uri | undefined {
  return stored.left?.paths.includes(path) ? storedUri({ ...stored, tree: stored.left.tree }, path) : undefined;
}

export async function openDiff(stored: Stored, path: string): Promise<void> {
  const file = editorUri(stored.root, path);
  const left = leftUri(stored, path);
  const after = left ?? (existsSync(file.fsPath) ? file : storedUri({ ...stored, tree: "" }, path));
  const title = `${baseName(path)} (Before ↔ ${left ? "After the goal" : "Now"})`;
  await vscode.commands.executeCommand("vscode.diff", storedUri(stored, path), after, title);
}

/** Compares a run's side of a file with the checkout's. A side that has no such file is shown as empty. */
export async function openConflict(runRoot: string, checkout: string, path: string): Promise<void> {
  const sides = [runRoot, checkout].map((root) => {
    const file = editorUri(root, path);
    return statSync(file.fsPath, { throwIfNoEntry: false })?.isFile() ? file : storedUri({ project: root, root, tree: "" }, path);
  });
  await vscode.commands.executeCommand("vscode.diff", ...sides, `${baseName(path)} (Run ↔ Yours)`);
}

/** Opens all of a change in the multi-file diff editor. */
export async function openChanges(title: string, stored: Stored, files: FileChange[]): Promise<void> {
  if (!files.length) return void vscode.window.showInformationMessage(inert(`${title}: no file differs.`));
  const rows = files.map(({ path, kind }) => {
    const now = editorUri(stored.root, path);
    return [now, kind === "added" ? undefined : storedUri(stored, path), kind === "deleted" ? undefined : (leftUri(stored, path) ?? now)];
  });
  await vscode.commands.executeCommand("vscode.changes", title, rows);
}

/** Serves stored files as bytes, so that images and other encodings compare as they do on disk. */
export function serveStoredFiles(projects: Projects): vscode.Disposable {
  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> => {
    const { project: root, sessionId, tree, path } = JSON.parse(uri.query) as Stored & { path: string };
    if (!tree) return new Uint8Array();
    const project = projects.all.find((project) => project.root === root);
    if (!project) throw vscode.FileSystemError.Unavailable(uri);
    const { data } = await project.request("checkpoint/read", { sessionId, tree, path });
    return Buffer.from(data ?? "", "base64");
  };
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  return vscode.workspace.registerFileSystemProvider(
    scheme,
    {
      readFile,
      // The true size would cost a read, and the editor asks several times for each file. None is too large to open.
      stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: 0 }),
      onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
      watch: () => vscode.Disposable.from(),
      readDirectory: refuse,
      createDirectory: refuse,
      writeFile: refuse,
      delete: refuse,
      rename: refuse,
    },
    { isReadonly: true, isCaseSensitive: true },
  );
}
