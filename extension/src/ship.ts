// Committing a goal's own change, and opening its pull request.
import type { Aside } from "./messages";
import type { Project } from "./project";
import type { CommitParams, Goal } from "./protocol.gen";

/** What the editor provides. */
interface Dialogs {
  confirm: (question: string, action: string, detail: string) => Promise<boolean>;
  withProgress: <T>(work: Promise<T>) => Promise<T>;
}

/** By its own id, since another may take its place while the user is asked. */
function paramsFor(goal: Goal): CommitParams {
  return { id: goal.id, unfinished: goal.status !== "complete" || Boolean(goal.outdated) };
}

export async function commitGoal(project: Project, goal: Goal, { confirm, withProgress }: Dialogs): Promise<Aside | undefined> {
  const params = paramsFor(goal);
  if (params.unfinished && !(await confirm("Commit unfinished work?", "Commit", `The goal is: ${goal.label}.`))) return undefined;
  return { kind: "shipped", commit: await withProgress(project.request("goal/commit", params)) };
}

export async function openPullRequest(project: Project, goal: Goal, { confirm, withProgress }: Dialogs): Promise<Aside | undefined> {
  const params = paramsFor(goal);
  const question = params.unfinished ? "Open a draft pull request for unfinished work?" : "Open a pull request?";
  const detail = "The goal's change is committed on a new branch and pushed, with the report as the pull request's text.";
  if (!(await confirm(question, "Commit and Push", detail))) return undefined;
  const request = await withProgress(project.request("goal/pullRequest", params));
  return { kind: "shipped", commit: request.commit, request };
}
