// What the rest of the window shows of the goal: the status bar, badges on files, and context keys for menus.
import * as vscode from "vscode";
import { sameItems } from "./lists";
import { editorUri } from "./paths";
import type { Project } from "./project";
import type { Projects } from "./projects";
import type { Session } from "./protocol.gen";
import { isPartial, statusLine, statusTip } from "./wording";

type Unverified = Pick<Session, "root" | "unverifiedFiles">;

const nothing: Unverified = { root: "", unverifiedFiles: [] };

function unverifiedIn({ watched }: Project): Unverified {
  return watched?.goal ?? watched?.session ?? nothing;
}

export function showStatusBar(projects: Projects): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Goalpost";
  item.command = "goalpost.showControls";
  projects.onDidChange(() => {
    const project = projects.current;
    const goal = project?.watched?.goal ?? null;
    const line = project && !project.failure && statusLine(goal, unverifiedIn(project).unverifiedFiles.length);
    if (!line) return item.hide();
    item.text = `$(${goal && isPartial(goal) ? "warning" : "target"}) ${line}`;
    item.tooltip = goal ? statusTip(goal) : "Goalpost";
    item.accessibilityInformation = { label: `Goalpost: ${line}`, role: "button" };
    const needsUser = goal?.pending ?? project.watched?.session?.prompts[0];
    item.backgroundColor = needsUser && new vscode.ThemeColor("statusBarItem.warningBackground");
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
