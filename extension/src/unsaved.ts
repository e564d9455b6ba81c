import * as vscode from "vscode";
import type { Projects } from "./projects";
import type { Server } from "./server";

/** Tells every server which files have unsaved text, so that it refuses to edit or rewind them, and which the user saves. */
export function reportUnsaved(projects: Projects): vscode.Disposable {
  const { workspace } = vscode;
  const told = new WeakMap<Server, string>();
  const report = (): void => {
    const paths = [...workspace.textDocuments, ...workspace.notebookDocuments]
      .filter(({ isDirty, uri }) => isDirty && uri.scheme === "file")
      .map(({ uri }) => uri.fsPath);
    const signature = paths.join("\0");
    for (const { server } of projects.all) {
      if (!server || (told.get(server) ?? "") === signature) continue;
      told.set(server, signature);
      server.notify("editor/didChangeUnsaved", { paths });
    }
  };
  const saved = ({ uri }: { uri: vscode.Uri }): void => {
    // Any one server will do, as they share what they hear.
    if (uri.scheme === "file") projects.all.find(({ server }) => server)?.server?.notify("editor/didSave", { path: uri.fsPath });
  };
  const events: vscode.Event<unknown>[] = [
    projects.onDidChange,
    workspace.onDidOpenTextDocument,
    workspace.onDidChangeTextDocument,
    workspace.onDidSaveTextDocument,
    workspace.onDidCloseTextDocument,
    workspace.onDidChangeNotebookDocument,
    workspace.onDidSaveNotebookDocument,
    workspace.onDidCloseNotebookDocument,
  ];
  return vscode.Disposable.from(
    workspace.onDidSaveTextDocument(saved),
    workspace.onDidSaveNotebookDocument(saved),
    ...events.map((event) => event(report)),
  );
}
