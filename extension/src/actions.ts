import { resolve } from "node:path";
import * as vscode from "vscode";
import { applyRun } from "./apply";
import { pathToAttach } from "./attach";
import { openConflict, openDiff } from "./diffs";
import type { Drafts } from "./drafts";
import { bestMatches } from "./fuzzy";
import { viewCommands } from "./messages";
import { editorUri } from "./paths";
import type { Projects } from "./projects";
import type { Target } from "./protocol.gen";
import { withProgress, type Handlers } from "./view";

/** Carries out what the view asks for, in the session that it shows. */
export function viewActions(projects: Projects, drafts: Drafts): Handlers {
  let files: Promise<string[]> | undefined;
  const root = (): string => projects.required.shown?.session?.root ?? projects.required.checkout;
  // In an empty conversation /rewind previews the server's default session, so that is the one to act on.
  const shown = (): Target => ({ sessionId: projects.required.shown?.id });
  return {
    saveDraft: (draft) => drafts.save(draft),
    storeFile: (name, base64) => drafts.storeFile(name, Buffer.from(base64, "base64")),
    send: (draft) => projects.required.send(draft),
    dismiss: () => projects.required.setAside(undefined),
    dismissUndo: () => projects.required.dismissUndo(),
    showSession: (sessionId) => projects.required.show({ sessionId }),
    loadEarlier: () => projects.required.loadEarlier(),
    loadCommands: () => projects.required.loadCommands(),
    resolveUris: (uris) => Promise.all(uris.map((uri) => pathToAttach(drafts, vscode.Uri.parse(uri)))),

    async findFiles(query, afresh) {
      if (afresh || !files) files = projects.required.request("project/files", shown());
      return bestMatches(await files, query);
    },
    async interrupt() {
      await projects.required.request("session/interrupt", shown());
    },
    async editObjective(objective) {
      await projects.required.request("goal/edit", { objective, ...shown() });
    },
    async approve(params) {
      await projects.required.request("goal/approve", { ...params, ...shown() });
    },
    async answer(params) {
      const project = projects.required;
      const ofGoal = project.shown?.goal?.pending?.id === params.promptId;
      await project.request(ofGoal ? "goal/answer" : "session/answer", { ...params, ...shown() });
    },
    async rewind(params) {
      const project = projects.required;
      const done = await withProgress(project.request("checkpoint/rewind", { ...params, ...shown() }));
      if (done.outdated) {
        project.setAside({ kind: "rewind", preview: done });
        return;
      }
      const text = done.skipped
        .map(({ path, cause, lost }) => `${path} ${lost ? "could not be brought back" : "was left alone"}: ${cause}`)
        .join("\n");
      project.setAside(text ? { kind: "warning", text } : undefined);
    },
    async previewUnapply(sessionId) {
      const project = projects.required;
      const preview = await withProgress(project.request("checkpoint/preview", { sessionId, number: 1 }));
      await project.show({ sessionId });
      project.setAside({ kind: "rewind", preview });
    },
    async run(command, provider) {
      if (viewCommands.includes(command)) await vscode.commands.executeCommand(`goalpost.${command}`, provider);
    },
    async pickFiles() {
      const picked = await vscode.window.showOpenDialog({
        title: "Attach images or text files",
        openLabel: "Attach",
        canSelectMany: true,
        defaultUri: vscode.Uri.file(root()),
      });
      return picked?.map(({ fsPath }) => fsPath) ?? [];
    },
    async openFile(path, line) {
      const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
      await vscode.commands.executeCommand("vscode.open", editorUri(resolve(root(), path)), { selection });
    },
    openConflict,
    applyRun: (id) => withProgress(applyRun(projects.required, id)),
    openDiff: (path, tree) => openDiff({ project: projects.required.root, ...shown(), root: root(), tree }, path),
  };
}
