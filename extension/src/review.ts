// The goal's changes and the session's checkpoints.
import * as vscode from "vscode";
import { asText } from "./dialogs";
import { openChanges } from "./diffs";
import { editorUri } from "./paths";
import type { Project } from "./project";
import type { Projects } from "./projects";
import type { Checkpoint } from "./protocol.gen";
import { fileRows, rowLabelLength, showTree, storedOf, type Row } from "./tree";
import { ago, count, dotted, oneLine } from "./wording";

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

export function showReview(projects: Projects): vscode.Disposable {
  // The server announces only a change in which files are unverified, and a listed file can be edited back without one.
  const listed = new Set<string>();
  const watcher = vscode.workspace.createFileSystemWatcher("**");
  const edited = new vscode.EventEmitter<void>();
  for (const on of [watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete]) on(({ path }) => listed.has(path) && edited.fire());
  const rows = (project: Project): Promise<Row[]> => reviewRows(project, listed);
  const tree = showTree("goalpost.review", projects, ({ shown }) => [shown?.session, shown?.goal], rows, edited.event);
  return vscode.Disposable.from(tree, watcher);
}

/** Adds the goal's files to `listed`. */
async function reviewRows(project: Project, listed: Set<string>): Promise<Row[]> {
  if (!project.shown) return [];
  const { id: sessionId, goal } = project.shown;
  const [changes, checkpoints] = await Promise.all([
    goal?.baselineTree ? project.request("goal/changes", { sessionId }) : undefined,
    project.request("checkpoint/list", { sessionId }),
  ]);
  const rows = checkpoints.map((checkpoint): Row => ({
    ...describe(checkpoint, rowLabelLength),
    tooltip: checkpoint.title,
    id: `${sessionId}/${checkpoint.number}`,
    iconPath: new vscode.ThemeIcon("git-commit"),
    contextValue: checkpoint.pruned ? "checkpointPruned" : "checkpoint",
    collapsibleState: checkpoint.changedFiles ? Collapsed : None,
    checkpoint,
    children: async () =>
      fileRows(project, sessionId, await project.request("checkpoint/changes", { sessionId, number: checkpoint.number })),
  }));
  if (changes?.files.length) {
    for (const { path } of changes.files) listed.add(editorUri(changes.root, path).path);
    rows.unshift({
      id: `${sessionId}/changes`,
      label: "Goal's changes",
      description: count(changes.files.length, "file"),
      iconPath: new vscode.ThemeIcon("target"),
      contextValue: "changes",
      collapsibleState: Expanded,
      children: () => Promise.resolve(fileRows(project, sessionId, changes)),
    });
  }
  return rows;
}

function describe({ number, title, time, changedFiles, pruned }: Checkpoint, length?: number): { label: string; description: string } {
  return {
    label: `${number}. ${oneLine(title, length)}`,
    description: dotted(pruned ? "files no longer stored" : count(changedFiles, "file"), ago(time)),
  };
}

export async function showGoalChanges(project: Project): Promise<void> {
  const sessionId = project.foremost?.id;
  const changes = await project.request("goal/changes", { sessionId });
  await openChanges("Goal's changes", storedOf(project, sessionId, changes), changes.files);
}

export async function showCheckpointChanges(project: Project, number: number | undefined): Promise<void> {
  const sessionId = project.shown?.id;
  const changes = await project.request("checkpoint/changes", { sessionId, number });
  await openChanges(`Since checkpoint ${number}`, storedOf(project, sessionId, changes), changes.files);
}

export async function pickCheckpoint(project: Project): Promise<Checkpoint | undefined> {
  const checkpoints = await project.request("checkpoint/list", { sessionId: project.shown?.id });
  if (!checkpoints.length) throw new Error("This session has no checkpoints yet.");
  const items = checkpoints.map((checkpoint) => asText({ ...describe(checkpoint), checkpoint }));
  return (await vscode.window.showQuickPick(items, { title: "Rewind to before…", placeHolder: "You see a preview first" }))?.checkpoint;
}
