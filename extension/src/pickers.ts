import * as vscode from "vscode";
import type { Project } from "./project";
import type { Projects } from "./projects";
import type { Target } from "./protocol.gen";
import { ago, dotted, goalIcon, oneLine, score } from "./wording";

const limit = 500;

export async function pickSession(project: Project): Promise<Target | undefined> {
  const items = project.request("session/list", { limit }).then((sessions) =>
    sessions.map(({ id, title, goalId, updatedAt }) => ({
      label: oneLine(title) || "Untitled",
      description: dotted(ago(updatedAt), id === project.shown?.id && "current"),
      iconPath: new vscode.ThemeIcon(goalId ? "target" : "comment-discussion"),
      target: { sessionId: id },
    })),
  );
  return (await vscode.window.showQuickPick(items, { title: "Sessions", placeHolder: "Search by title" }))?.target;
}

export async function pickGoal(project: Project): Promise<Target | undefined> {
  const items = project.request("goal/list", { limit }).then((goals) =>
    goals.map((goal) => ({
      label: oneLine(goal.objective),
      description: dotted(goal.label, score(goal), ago(goal.updatedAt)),
      iconPath: new vscode.ThemeIcon(goalIcon(goal)),
      target: { sessionId: goal.sessionId },
    })),
  );
  return (await vscode.window.showQuickPick(items, { title: "Goals", placeHolder: "Search by objective", matchOnDescription: true }))?.target;
}

export async function pickFolder(projects: Projects): Promise<string | undefined> {
  const items = projects.folders.map(({ name, uri }) => ({
    label: name,
    description: projects.all.find(({ root }) => root === uri.fsPath)?.goal?.label,
    detail: uri.fsPath,
  }));
  return (await vscode.window.showQuickPick(items, { title: "Folder to work in" }))?.detail;
}
