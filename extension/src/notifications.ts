import * as vscode from "vscode";
import { showError } from "./dialogs";
import { NewsWatch, stillHolds, type News } from "./news";
import type { Project } from "./project";
import type { Projects } from "./projects";
import type { ChatView } from "./view";
import { inert } from "./wording";

/** Shows a notification when a goal ends, and when it needs the user and its card is out of sight. */
export function showNotifications(projects: Projects, view: ChatView): vscode.Disposable {
  const watches = new WeakMap<Project, NewsWatch>();

  async function announce(project: Project, news: News): Promise<void> {
    const { kind, sessionId, text } = news;
    const inSight = view.visible && projects.current === project && project.shown?.id === sessionId;
    if (kind === "needsUser" && inSight) return;
    const show = kind === "complete" ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
    const done = kind === "complete" || kind === "partial";
    const choice = await show(inert(text), done ? "Review changes" : "Show");
    if (!choice) return;
    if (!projects.all.includes(project)) throw new Error("That notification is of a folder that is no longer open.");
    projects.choose(project.root);
    await project.show({ sessionId });
    if (project.shown?.id !== sessionId) return; // the user has since asked for another
    const holds = stillHolds(news, project.shown);
    if (!holds) project.setAside({ kind: "warning", text: `This notification is out of date: “${text}”` });
    await (done && holds ? vscode.commands.executeCommand("goalpost.showChanges") : view.reveal());
  }

  /** Folders of one repository hear the same news, which one of them tells. */
  function speakerFor({ checkout }: Project, { sessionId }: News): Project | undefined {
    const folders = [projects.current ?? [], projects.all].flat().filter((project) => project.checkout === checkout);
    return folders.find(({ conversations }) => conversations.has(sessionId)) ?? folders[0];
  }

  return projects.onDidChange(() => {
    for (const project of projects.all) {
      const watch = watches.get(project) ?? new NewsWatch();
      watches.set(project, watch);
      for (const news of watch.read(project)) {
        if (speakerFor(project, news) !== project) continue;
        if (vscode.workspace.getConfiguration("goalpost").get("notifications")) announce(project, news).catch(showError);
      }
    }
  });
}
