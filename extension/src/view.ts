import * as vscode from "vscode";
import { spliceBetween } from "./lists";
import type { Actions, Cue, Draft, ToExtension, ToView, ViewState } from "./messages";
import type { Projects } from "./projects";
import type { Item } from "./protocol.gen";
import { baseName, causeOf } from "./wording";

/** The actions as the extension carries them out. The view itself answers `ready`. */
export type Handlers = {
  [A in Exclude<keyof Actions, "ready">]: (...args: Parameters<Actions[A]>) => ReturnType<Actions[A]> | PromiseLike<ReturnType<Actions[A]>>;
};

/** The side-bar webview. It is sent only what changed since it was last told. */
export class ChatView implements vscode.WebviewViewProvider {
  static readonly id = "goalpost.chat";
  private view: vscode.WebviewView | undefined;
  /** What the page knows. It is undefined until the page is ready. */
  private sent: { state: Partial<ViewState>; items: readonly Item[] } | undefined;
  private cues: Cue[] = [];

  constructor(
    private readonly assets: vscode.Uri,
    private readonly projects: Projects,
    private readonly handlers: Handlers,
    private readonly loadDraft: () => Draft,
  ) {
    projects.onDidChange(() => this.update());
  }

  get visible(): boolean {
    return this.view?.visible ?? false;
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    this.view = view;
    view.onDidDispose(() => (this.view = this.sent = undefined));
    view.webview.onDidReceiveMessage((message: ToExtension) => this.perform(message));
    view.webview.options = { enableScripts: true, enableForms: true, localResourceRoots: [this.assets] };
    view.webview.html = page(view.webview, this.assets);
  }

  /** Reveals the view and, once it has loaded, passes it a cue. */
  async reveal(cue: Cue = { to: "composer" }): Promise<void> {
    await vscode.commands.executeCommand(`${ChatView.id}.focus`);
    this.cues.push(cue);
    this.update();
  }

  private async perform({ id, action, args }: ToExtension): Promise<void> {
    if (action === "ready") {
      this.sent = { state: {}, items: [] };
      this.post({ type: "result", id, value: this.loadDraft() });
      return this.update();
    }
    try {
      const value: unknown = await (this.handlers[action] as (...args: unknown[]) => unknown)(...args);
      this.update(); // so that a card is gone by the time that it could be pressed again
      this.post({ type: "result", id, value });
    } catch (error) {
      this.post({ type: "result", id, error: causeOf(error) });
    }
  }

  private update(): void {
    if (!this.view || !this.sent) return;
    const state = viewState(this.projects);
    const items = this.projects.current?.shown?.items ?? [];
    const known = this.sent.state;
    const changed = Object.entries(state).filter(([name, value]) => known[name as keyof ViewState] !== value);
    const splice = spliceBetween(this.sent.items, items);
    this.sent = { state, items };
    if (changed.length || splice) this.post({ type: "update", state: Object.fromEntries(changed), splice });
    for (const cue of this.cues.splice(0)) this.post({ type: "cue", cue });
    const waiting = (state.session?.prompts.length ?? 0) + (state.goal?.pending ? 1 : 0);
    if (waiting !== (this.view.badge?.value ?? 0)) this.view.badge = { value: waiting, tooltip: waiting ? "Waiting for your answer" : "" };
  }

  private post(message: ToView): void {
    void this.view?.webview.postMessage(message);
  }
}

/** Shows a progress bar above the conversation until some work is done. */
export async function withProgress<T>(work: Promise<T>): Promise<T> {
  return vscode.window.withProgress({ location: { viewId: ChatView.id } }, () => work);
}

const noCommands: ViewState["commands"] = [];

function viewState(projects: Projects): ViewState {
  const { current: project, folders } = projects;
  const shown = project?.shown;
  return {
    stage: stageOf(projects),
    failure: project?.failure ?? "",
    folder: (folders.length > 1 && folders.find(({ uri }) => uri.fsPath === project?.root)?.name) || "",
    setup: project?.setup ?? null,
    commands: project?.commands ?? noCommands,
    session: shown?.session ?? null,
    goal: shown?.goal ?? null,
    elsewhere: (project?.watched !== shown && project?.watched?.goal) || null,
    dropped: shown?.dropped ?? null,
    partOf: project?.isPart ? baseName(project.checkout) : "",
    hasEarlier: Boolean(shown?.before),
    aside: project?.aside ?? null,
  };
}

function stageOf({ current, folders }: Projects): ViewState["stage"] {
  if (!current) return folders.length ? "untrusted" : "noFolder";
  if (current.failure) return "failed";
  return current.server ? "ready" : "starting";
}

/** The policy allows the extension's own script, style and font, and nothing else: no inline code, image or request. */
function page(webview: vscode.Webview, assets: vscode.Uri): string {
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const nonce = crypto.randomUUID();
  const policy =
    `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}; ` +
    "base-uri 'none'; form-action 'none'";
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Goalpost</title>
<link rel="stylesheet" href="${asset("webview.css")}">
</head>
<body><div id="app"></div><script nonce="${nonce}" src="${asset("webview.js")}"></script></body>
</html>`;
}
