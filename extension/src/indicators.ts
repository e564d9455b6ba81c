// What the rest of the window shows of the goal: the status bar, badges on files, and context keys for menus.
import * as vscode from "vscode";
import { sameItems } from "./lists";
import { editorUri } from "./paths";
import type { Projects } from "./projects";
import { statusOf, unverifiedIn, type Unverified } from "./status";

export function showStatusBar(projects: Projects): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Goalpost";
  item.command = "goalpost.showControls";
  projects.onDidChange(() => {
    const status = projects.current && statusOf(projects.current);
    if (!status) return item.hide();
    item.text = `$(${status.icon}) ${status.line}`;
    item.tooltip = status.tip;
    item.accessibilityInformation = { label: `Goalpost: ${status.line}`, role: "button" };
    item.backgroundColor = status.needsUser ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    item.show();
  });
  return item;
}

export function showBadges(projects: Projects): vscode.Disposable {
  const changes = new vscode.EventEmitter<vscode.Uri[]>();
  const badge = new vscode.FileDecoration(
    "◎",
    "Unverified: changed since the checks last ran",
    new vscode.ThemeColor("goalpost.unverifiedForeground"),
  );
  let marked = new Set<string>();
  let lists: Unverified[] = [];
  projects.onDidChange(() => {
    const [old, oldLists] = [marked, lists];
    lists = projects.all.map(unverifiedIn);
    if (sameItems(lists, oldLists)) return;
    marked = new Set(lists.flatMap(({ root, unverifiedFiles }) => unverifiedFiles.map((path) => editorUri(root, path).fsPath)));
    const changed = [...old, ...marked].filter((path) => old.has(path) !== marked.has(path));
    if (changed.length) changes.fire(changed.map((path) => vscode.Uri.file(path)));
  });
  return vscode.window.registerFileDecorationProvider({
    onDidChangeFileDecorations: changes.event,
    provideFileDecoration: (uri) => (uri.scheme === "file" && marked.has(uri.fsPath) ? badge : undefined),
  });
}

/** Keeps the keys that package.json's `when` and `enablement` clauses read. */
export function setContextKeys(projects: Projects): vscode.Disposable {
  const known = new Map<string, string | boolean>();
  return projects.onDidChange(() => {
    const project = projects.current;
    const keys = {
      ready: project !== undefined && !project.failure,
      status: project?.goal?.status ?? "",
      hasWorker: Boolean(project?.setup?.worker),
      hasSession: Boolean(project?.shown),
      hasRuns: Boolean(project?.runs.length),
    };
    for (const [name, value] of Object.entries(keys)) {
      if (known.get(name) !== value) void vscode.commands.executeCommand("setContext", `goalpost.${name}`, value);
      known.set(name, value);
    }
  });
}
