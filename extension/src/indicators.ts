// What the rest of the window shows of the goal: the status bar, badges on files, and context keys for menus.
import { join } from "node:path";
import * as vscode from "vscode";
import type { Project } from "./project";
import type { Projects } from "./projects";
import { oneLine, statusLine } from "./wording";

/** Returns a project's unverified files as absolute paths. */
function unverifiedFiles({ foremost }: Project): string[] {
  const holder = foremost?.goal ?? foremost?.session;
  return holder?.unverifiedFiles.map((path) => join(holder.root, path)) ?? [];
}

export function showStatusBar(projects: Projects): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Goalpost";
  item.command = "goalpost.showControls";
  projects.onDidChange(() => {
    const project = projects.current;
    const line = project && !project.failure && statusLine(project.goal, unverifiedFiles(project).length);
    if (!line) return item.hide();
    const { goal, foremost } = project;
    item.text = `$(target) ${line}`;
    item.tooltip = goal ? `${oneLine(goal.objective, 200)}\n${oneLine(goal.reason?.text ?? goal.nextStep, 200)}` : "Goalpost";
    item.accessibilityInformation = { label: `Goalpost: ${line}`, role: "button" };
    const needsUser = goal?.pending ?? foremost?.session?.prompts[0];
    item.backgroundColor = needsUser && new vscode.ThemeColor("statusBarItem.warningBackground");
    item.show();
  });
  return item;
}

export function showBadges(projects: Projects): vscode.Disposable {
  const changes = new vscode.EventEmitter<vscode.Uri[]>();
  const badge = new vscode.FileDecoration("◎", "Unverified: changed since the checks last ran", new vscode.ThemeColor("goalpost.unverifiedForeground"));
  let marked = new Set<string>();
  projects.onDidChange(() => {
    const old = marked;
    marked = new Set(projects.all.flatMap(unverifiedFiles));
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
