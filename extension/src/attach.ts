// From a text editor to the composer: attaching what the user sees, and starting a goal from a problem.
import { basename } from "node:path";
import * as vscode from "vscode";
import { confirm } from "./dialogs";
import type { Drafts } from "./drafts";
import { excerpt, fixObjective, linesOf } from "./excerpt";
import type { Projects } from "./projects";
import type { Upload } from "./protocol.gen";
import type { ChatView } from "./view";

/** A file is read when it is sent: from its editor if that has unsaved text, and else by the server. */
export function uploadOf(path: string): Upload {
  const unsaved = vscode.workspace.textDocuments.find(({ isDirty, uri }) => isDirty && uri.scheme === "file" && uri.fsPath === path);
  return unsaved ? { name: `${basename(path)} (unsaved)`, data: Buffer.from(unsaved.getText()).toString("base64") } : { path };
}

/** A document with no file, such as an untitled one or an old version, is attached as a copy. */
export async function pathToAttach(drafts: Drafts, uri: vscode.Uri): Promise<string> {
  if (uri.scheme === "file" || uri.scheme === "vscode-remote") return uri.with({ scheme: "file", authority: "" }).fsPath;
  return drafts.storeFile(basename(uri.path), (await vscode.workspace.openTextDocument(uri)).getText());
}

function excerptOf(document: vscode.TextDocument, range: vscode.Range): { name: string; text: string } {
  return excerpt(vscode.workspace.asRelativePath(document.uri), linesOf(range), document.getText(range));
}

/** Lines on each side of a problem that go with it. */
const contextLines = 10;

export function attachCommands(projects: Projects, view: ChatView, drafts: Drafts): Record<string, (...args: never[]) => Promise<void>> {
  const attach = async (paths: Promise<string>[]): Promise<void> => view.reveal({ to: "composer", attach: await Promise.all(paths) });
  const activeEditor = (): vscode.TextEditor => {
    if (!vscode.window.activeTextEditor) throw new Error("Open a file first.");
    return vscode.window.activeTextEditor;
  };
  return {
    attachFile(clicked: vscode.Uri = activeEditor().document.uri, selected?: unknown) {
      return attach((Array.isArray(selected) ? (selected as vscode.Uri[]) : [clicked]).map((uri) => pathToAttach(drafts, uri)));
    },
    attachSelection() {
      const { document, selections } = activeEditor();
      const excerpts = selections.filter(({ isEmpty }) => !isEmpty).map((selection) => excerptOf(document, selection));
      if (!excerpts.length) return attach([pathToAttach(drafts, document.uri)]);
      return attach(excerpts.map(({ name, text }) => drafts.storeFile(name, text)));
    },
    async fix(document: vscode.TextDocument, problems: vscode.Diagnostic[]) {
      if (document.isDirty && !(await saveFirst(document))) return;
      const folder = vscode.workspace.getWorkspaceFolder(document.uri);
      if (folder && vscode.workspace.isTrusted) projects.choose(folder.uri.fsPath);
      const { start, end } = problems.map(({ range }) => range).reduce((all, range) => all.union(range));
      const around = document.validateRange(new vscode.Range(Math.max(start.line - contextLines, 0), 0, end.line + contextLines + 1, 0));
      const { name, text } = excerptOf(document, around);
      await view.reveal();
      // In a session of its own, so that it replaces no goal.
      await projects.required.startGoal({
        objective: fixObjective(vscode.workspace.asRelativePath(document.uri, false), problems),
        attachments: [{ name, data: Buffer.from(text).toString("base64") }],
      });
    },
  };
}

async function saveFirst(document: vscode.TextDocument): Promise<boolean> {
  const question = `Save ${basename(document.fileName)} first? The agent and the checks work on saved files.`;
  return (await confirm(question, "Save and Fix")) && document.save();
}

export function offerCodeActions(projects: Projects): vscode.Disposable {
  const { QuickFix } = vscode.CodeActionKind;
  const action = (title: string, command: string, ...args: unknown[]): vscode.CodeAction =>
    Object.assign(new vscode.CodeAction(title, QuickFix), { command: { title, command: `goalpost.${command}`, arguments: args } });
  const provider: vscode.CodeActionProvider = {
    provideCodeActions(document, _, { diagnostics, triggerKind }) {
      if (!projects.current) return [];
      const actions = [];
      // Goalpost's own problems have a goal already.
      const problems = diagnostics.filter(({ severity, source }) => severity <= vscode.DiagnosticSeverity.Warning && source !== "goalpost");
      if (problems.length && document.uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(document.uri)) {
        actions.push(Object.assign(action("Fix with Goalpost", "fix", document, problems), { diagnostics: problems }));
      }
      const editor = vscode.window.activeTextEditor;
      if (editor?.document !== document) return actions;
      if (!editor.selection.isEmpty) actions.push(action("Attach Selection to Goalpost", "attachSelection"));
      // Offered unasked, this would put a light bulb on every line.
      else if (triggerKind === vscode.CodeActionTriggerKind.Invoke) actions.push(action("Attach File to Goalpost", "attachSelection"));
      return actions;
    },
  };
  return vscode.languages.registerCodeActionsProvider([{ scheme: "file" }, { scheme: "untitled" }], provider, {
    providedCodeActionKinds: [QuickFix],
  });
}
