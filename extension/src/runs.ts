// The project's background runs.
import * as vscode from "vscode";
import { asText, confirm } from "./dialogs";
import type { Project } from "./project";
import type { Projects } from "./projects";
import type { Run, RunState } from "./protocol.gen";
import { fileRows, showTree, type Row } from "./tree";
import { dotted, isPartial, oneLine, score, standingOf, unchecked } from "./wording";

const icons: Record<RunState, string> = {
  queued: "clock",
  running: "loading~spin",
  "needs-input": "bell-dot",
  paused: "debug-pause",
  complete: "pass",
  applied: "git-merge",
};

/** The state leads, so that the objective can have all the width that is left and the editor cuts only its end. */
function describe(run: Run): { label: string; description: string; iconPath: vscode.ThemeIcon } {
  const { goal, state, job, problem } = run;
  return {
    label: dotted(standingOf(run), oneLine(goal.objective, 300)),
    description: problem ?? dotted(score(goal), job),
    iconPath:
      problem || goal.outdated || isPartial(goal)
        ? new vscode.ThemeIcon("warning", new vscode.ThemeColor("list.warningForeground"))
        : new vscode.ThemeIcon(icons[state]),
  };
}

const aboutGoal = ({ goal }: Run): string => goal.reason?.text ?? goal.outdated ?? unchecked(goal);

export function showRuns(projects: Projects): vscode.Disposable {
  const rows = (project: Project): Row[] =>
    project.runs.map((run) => ({
      ...describe(run),
      id: run.id,
      tooltip: `${oneLine(run.goal.objective, 300)}\n${run.problem ?? dotted(run.goal.label, run.branch)}\n${aboutGoal(run)}`.trimEnd(),
      contextValue: "run",
      collapsibleState: run.goal.baselineTree ? vscode.TreeItemCollapsibleState.Collapsed : undefined,
      run,
      children: async () => fileRows(project, run.goal.sessionId, await project.request("goal/changes", { id: run.id })),
    }));
  return showTree("goalpost.runs", projects, ({ runs }) => [runs], rows);
}

export async function pickRun(project: Project, title: string): Promise<Run | undefined> {
  const items = project.runs.map((run) => asText({ ...describe(run), detail: unchecked(run.goal), run }));
  return (await vscode.window.showQuickPick(items, { title }))?.run;
}

/** Reports whether a run that is listed as applied was removed. Only a removal finds out that the apply was undone by hand. */
async function removeApplied(project: Project, id: string): Promise<boolean> {
  try {
    await project.request("run/remove", { id });
    return true;
  } catch (error) {
    await project.poll();
    if (project.runs.some((run) => run.id === id && run.state !== "applied")) return false;
    throw error;
  }
}

export async function removeRun(project: Project, { id, state, goal }: Run): Promise<void> {
  if (state !== "applied" || !(await removeApplied(project, id))) {
    const detail = `The work of “${oneLine(goal.objective)}” has not been applied, and will be lost.`;
    if (!(await confirm("Remove this background run?", "Discard and Remove", detail))) return;
    await project.request("run/remove", { id, force: true });
  }
  if (project.shown?.id === goal.sessionId) await project.show();
  project.conversations.delete(goal.sessionId);
  await project.poll();
}
