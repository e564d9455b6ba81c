import * as vscode from "vscode";
import { asText } from "./dialogs";
import { sameItems } from "./lists";
import type { Project } from "./project";
import type { Projects } from "./projects";
import type { ListParams, Target } from "./protocol.gen";
import { ago, dotted, goalIcon, oneLine, score, unchecked } from "./wording";

interface Listed extends vscode.QuickPickItem {
  target: Target;
}

const pageSize = 100;

export function pickSession(project: Project): Promise<Target | undefined> {
  return pickListed("Sessions", async (page) =>
    (await project.request("session/list", page)).map(({ id, title, goalId, updatedAt }) => ({
      label: oneLine(title) || "Untitled",
      description: dotted(ago(updatedAt), id === project.shown?.id && "current"),
      iconPath: new vscode.ThemeIcon(goalId ? "target" : "comment-discussion"),
      target: { sessionId: id },
    })),
  );
}

export function pickGoal(project: Project): Promise<Target | undefined> {
  return pickListed("Goals", async (page) =>
    (await project.request("goal/list", page)).map((goal) => ({
      label: oneLine(goal.objective),
      description: dotted(goal.label, score(goal), ago(goal.updatedAt)),
      detail: unchecked(goal),
      iconPath: new vscode.ThemeIcon(goalIcon(goal)),
      target: { sessionId: goal.sessionId },
    })),
  );
}

/** Offers the newest page of a list at once. The rest is fetched when the user searches, and only its matches are handed to the editor. */
function pickListed(title: string, list: (page: ListParams) => Promise<Listed[]>): Promise<Target | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<Listed>(), {
    title,
    placeholder: "Search",
    matchOnDescription: true,
    busy: true,
  });
  const load = async (page: ListParams): Promise<Listed[]> => (await list(page)).map(asText);
  const newest = load({ limit: pageSize });
  let older: Promise<Listed[]> | undefined;

  async function fill(): Promise<void> {
    const items = await newest;
    const hasOlder = items.length === pageSize;
    if (!picker.items.length) picker.items = items;
    if (hasOlder) picker.placeholder = `These are the newest ${pageSize}. Type to search all`;
    if (hasOlder && picker.value) {
      picker.busy = true;
      const rest = await (older ??= load({ offset: pageSize, limit: Number.MAX_SAFE_INTEGER }));
      const wanted = picker.value.trim().toLowerCase();
      const matches = rest.filter(({ label, description }) => `${label}\n${description}`.toLowerCase().includes(wanted));
      const next = [...items, ...matches.slice(0, pageSize)];
      if (!sameItems(next, picker.items)) picker.items = next;
    }
    picker.busy = false;
  }

  return new Promise<Target | undefined>((resolve, reject) => {
    const refill = (): void => void fill().catch(reject);
    picker.onDidChangeValue(refill);
    picker.onDidAccept(() => picker.selectedItems[0] && resolve(picker.selectedItems[0].target));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    refill();
  }).finally(() => picker.dispose());
}

export async function pickFolder(projects: Projects): Promise<string | undefined> {
  const items = projects.folders.map(({ name, uri }) => ({
    label: name,
    description: projects.all.find(({ root }) => root === uri.fsPath)?.goal?.label,
    detail: uri.fsPath,
  }));
  return (await vscode.window.showQuickPick(items, { title: "Folder to work in" }))?.detail;
}
