// Committing a goal's own change, and opening its pull request.
import * as vscode from "vscode";
import type { Aside } from "./messages";
import type { Project } from "./project";
import type { CommitParams, Goal } from "./protocol.gen";
import { withProgress } from "./view";
import { inert } from "./wording";

async function agrees(question: string, detail: string, action: string): Promise<boolean> {
  return Boolean(await vscode.window.showWarningMessage(question, { modal: true, detail: inert(detail) }, action));
}

function paramsFor(goal: Goal): CommitParams {
  if (goal.status === "active") throw new Error("The goal is still working. Let it finish, or pause it.");
  return { sessionId: goal.sessionId, unfinished: goal.status !== "complete" || Boolean(goal.outdated) };
}

export async function commitGoal(project: Project, goal: Goal): Promise<Aside | undefined> {
  const params = paramsFor(goal);
  if (params.unfinished && !(await agrees("Commit unfinished work?", `The goal is: ${goal.label}.`, "Commit"))) return undefined;
  return { kind: "shipped", commit: await withProgress(project.request("goal/commit", params)) };
}

export async function openPullRequest(project: Project, goal: Goal): Promise<Aside | undefined> {
  const params = paramsFor(goal);
  const question = params.unfinished ? "Open a draft pull request for unfinished work?" : "Open a pull request?";
  const detail = "The goal's change is committed on a new branch and pushed, with the report as the pull request's text.";
  if (!(await agrees(question, detail, "Commit and Push"))) return undefined;
  const request = await withProgress(project.request("goal/pullRequest", params));
  return { kind: "shipped", commit: request.commit, request };
}
