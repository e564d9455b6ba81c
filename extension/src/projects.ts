import * as vscode from "vscode";
import { uploadOf } from "./attach";
import { confirm } from "./dialogs";
import type { Drafts } from "./drafts";
import { editorUri, realPath } from "./paths";
import { Project, type Host } from "./project";
import { startServer, type Published } from "./server";
import { affectsLaunch, launchFor } from "./settings";
import { causeOf } from "./wording";

const pollMs = 3000;
const folderKey = "folder";

/** The workspace's folders. A folder's server starts when the folder is first chosen, and never in an untrusted workspace. */
export class Projects implements vscode.Disposable {
  /** The project in the view. */
  current: Project | undefined;
  private readonly started = new Map<string, { project: Project; diagnostics: vscode.DiagnosticCollection }>();
  private readonly changes = new vscode.EventEmitter<void>();
  /** Fires once for each burst of changes to any project. */
  readonly onDidChange = this.changes.event;
  private readonly timer = setInterval(() => this.poll(), pollMs);
  private announcing = false;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
    private readonly drafts: Drafts,
  ) {
    context.subscriptions.push(
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.followFolders()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.followFolders()),
      vscode.workspace.onDidChangeConfiguration((event) => affectsLaunch(event) && this.relaunch()),
      vscode.workspace.onDidSaveTextDocument(({ fileName }) => fileName.endsWith("config.toml") && this.checkSetup()),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && this.checkSetup()),
      context.secrets.onDidChange(() => this.relaunch()),
    );
    this.followFolders();
  }

  get all(): Project[] {
    return [...this.started.values()].map(({ project }) => project);
  }

  /** The current project, for a command that cannot do without. */
  get required(): Project {
    if (!this.current) throw new Error(this.folders.length ? "Trust the workspace first." : "Open a folder first.");
    return this.current;
  }

  get folders(): vscode.WorkspaceFolder[] {
    return vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === "file") ?? [];
  }

  choose(root: string): void {
    this.current = this.started.get(root)?.project ?? this.start(root);
    void this.context.workspaceState.update(folderKey, root);
    this.changed();
  }

  async stop(): Promise<void> {
    await Promise.all(this.all.map((project) => project.stop()));
  }

  dispose(): void {
    clearInterval(this.timer);
  }

  private start(root: string): Project {
    const diagnostics = vscode.languages.createDiagnosticCollection("goalpost");
    const host: Host = {
      connect: async (listener) => {
        diagnostics.clear();
        return startServer(await launchFor(this.context, root), listener);
      },
      changed: () => {
        if (project.server) this.drafts.follow(root, project.shown?.id);
        this.changed();
      },
      published: ({ uri, diagnostics: found }) => diagnostics.set(editorUri(vscode.Uri.parse(uri).fsPath), found.map(toDiagnostic)),
      logged: (line) => this.log.info(line),
      confirm,
      upload: uploadOf,
    };
    const project = new Project(root, host, { realPath: realPath(root), ...this.drafts.leftIn(root) });
    this.started.set(root, { project, diagnostics });
    void project.restart();
    return project;
  }

  private followFolders(): void {
    const roots = vscode.workspace.isTrusted ? this.folders.map(({ uri }) => uri.fsPath) : [];
    for (const [root, { project, diagnostics }] of this.started) {
      if (roots.includes(root)) continue;
      this.started.delete(root);
      void project.stop().then(() => diagnostics.dispose());
    }
    const root = roots.find((root) => root === this.context.workspaceState.get(folderKey)) ?? roots[0];
    this.current = undefined;
    if (root) this.choose(root);
    this.changed();
  }

  private relaunch(): void {
    for (const project of this.all) project.restartWhenIdle();
  }

  private checkSetup(): void {
    if (this.current?.server) this.current.checkSetup().catch((error) => this.log.warn(causeOf(error)));
  }

  /** An unfocused window asks only while a background run could have news. */
  private poll(): void {
    for (const project of this.all) {
      if (vscode.window.state.focused || project.runs.some(({ state }) => state === "running")) void project.poll();
    }
  }

  private changed(): void {
    if (this.announcing) return;
    this.announcing = true;
    setTimeout(() => {
      this.announcing = false;
      this.changes.fire();
    }, 4);
  }
}

function toDiagnostic({ range: { start, end }, message, severity = 1, source }: Published["diagnostics"][number]): vscode.Diagnostic {
  const range = new vscode.Range(start.line, start.character, end.line, end.character);
  // LSP counts severities from 1, VS Code from 0.
  return Object.assign(new vscode.Diagnostic(range, message, severity - 1), { source });
}
