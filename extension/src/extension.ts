import * as vscode from "vscode";
import { viewActions } from "./actions";
import { offerCodeActions } from "./attach";
import { serveCheckReports } from "./check";
import { registerCommands } from "./commands";
import { serveStoredFiles } from "./diffs";
import { Drafts } from "./drafts";
import { setContextKeys, showBadges, showStatusBar } from "./indicators";
import { showNotifications } from "./notifications";
import { Projects } from "./projects";
import { showReview } from "./review";
import { showRuns } from "./runs";
import { reportUnsaved } from "./unsaved";
import { ChatView } from "./view";

let running: Projects | undefined;

/** Wires the parts together. It waits for nothing: the server starts meanwhile. */
export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Goalpost", { log: true });
  const drafts = new Drafts(context);
  const projects = (running = new Projects(context, log, drafts));
  const assets = vscode.Uri.joinPath(context.extensionUri, "extension", "out");
  const view = new ChatView(assets, projects, viewActions(projects, drafts), () => drafts.load());
  context.subscriptions.push(
    log,
    projects,
    vscode.window.registerWebviewViewProvider(ChatView.id, view, { webviewOptions: { retainContextWhenHidden: true } }),
    registerCommands(context, projects, view, drafts, log),
    offerCodeActions(projects),
    serveStoredFiles(projects),
    serveCheckReports(),
    reportUnsaved(projects),
    setContextKeys(projects),
    showStatusBar(projects),
    showBadges(projects),
    showNotifications(projects, view),
    showReview(projects),
    showRuns(projects),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
