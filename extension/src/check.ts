// `goalpost check` in the editor.
import * as vscode from "vscode";
import { cancellable } from "./dialogs";
import type { Project } from "./project";

const scheme = "goalpost-check";

/** A report is its own address, so it is stored nowhere and its tab survives a reload. */
export function serveCheckReports(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(scheme, { provideTextDocumentContent: ({ query }) => query });
}

export async function checkChanges(project: Project): Promise<void> {
  const typed = await vscode.window.showInputBox({
    title: "Check changes against a branch",
    placeHolder: "The main branch",
    prompt: "A branch, tag or commit. The files are checked as they are saved.",
  });
  if (typed === undefined) return;
  const base = typed.trim();
  const title = `Checking the changes against ${base || "the main branch"}…`;
  const report = await cancellable(title, (cancel) => project.request("project/check", { base }, cancel));
  if (report) await vscode.window.showTextDocument(vscode.Uri.from({ scheme, path: "/Goalpost check.md", query: report.markdown }));
}
