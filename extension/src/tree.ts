import { posix } from "node:path";
import * as vscode from "vscode";
import type { Stored } from "./diffs";
import { sameItems } from "./lists";
import { editorUri } from "./paths";
import type { Project } from "./project";
import type { Projects } from "./projects";
import type { Changes, Checkpoint, Run } from "./protocol.gen";
import { causeOf } from "./wording";

/** A row of a tree view. A row's commands are handed the row itself. */
export interface Row extends vscode.TreeItem {
  children?: () => Promise<Row[]>;
  checkpoint?: Checkpoint;
  run?: Run;
}

/** A longer label would push a row's description out of the side bar. */
export const rowLabelLength = 26;

/** Shows the current project in a tree view, and loads it again when any of `inputs` is replaced, or on `onOutdated`. */
export function showTree(
  id: string,
  projects: Projects,
  inputs: (project: Project) => unknown[],
  rows: (project: Project) => Row[] | Promise<Row[]>,
  onOutdated?: vscode.Event<unknown>,
): vscode.Disposable {
  const changes = new vscode.EventEmitter<void>();
  let known: unknown[] = [];
  projects.onDidChange(() => {
    const now = projects.current ? [projects.current.server, ...inputs(projects.current)] : [];
    if (sameItems(now, known)) return;
    known = now;
    changes.fire(); // VS Code gathers a burst of these into one refresh
  });
  onOutdated?.(() => changes.fire());
  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: changes.event,
    getTreeItem: (row) => row,
    async getChildren(parent) {
      try {
        return await (parent ? parent.children?.() : projects.current && rows(projects.current));
      } catch (error) {
        return [{ label: causeOf(error), iconPath: new vscode.ThemeIcon("error") }];
      }
    },
  };
  const view = vscode.window.createTreeView(id, { treeDataProvider });
  // A view that is expanded for the first time stays blank for two seconds, unless its message is set.
  view.onDidChangeVisibility(() => (view.message = undefined));
  return view;
}

export function storedOf(project: Project, sessionId: string | undefined, changes: Changes): Stored {
  const { root, from, to, changedSince } = changes;
  return { project: project.root, sessionId, root, tree: from, left: to && changedSince ? { tree: to, paths: changedSince } : undefined };
}

/** One row for each changed file. It opens the diff. */
export function fileRows(project: Project, sessionId: string, changes: Changes): Row[] {
  const stored = storedOf(project, sessionId, changes);
  return changes.files.map(({ path, kind }) => ({
    resourceUri: editorUri(changes.root, path),
    description: [posix.dirname(path).replace(/^\.$/, ""), kind === "modified" ? "" : `(${kind})`].join(" ").trim(),
    tooltip: `${path}: ${kind}`,
    command: { title: "Open diff", command: "goalpost.openDiff", arguments: [stored, path] },
  }));
}
