import * as vscode from "vscode";
import { applyRun } from "./apply";
import { attachCommands } from "./attach";
import { checkChanges } from "./check";
import { confirm, showError } from "./dialogs";
import { openDiff } from "./diffs";
import type { Drafts } from "./drafts";
import { emptyDraft, type Aside, type Provider } from "./messages";
import { pickFolder, pickGoal, pickSession } from "./pickers";
import type { Projects } from "./projects";
import type { Goal, Run, Target } from "./protocol.gen";
import { pickCheckpoint, showCheckpointChanges, showGoalChanges } from "./review";
import { pickRun, removeRun } from "./runs";
import { chooseWorker, forgetKeys } from "./setup";
import { commitGoal, openPullRequest } from "./ship";
import type { Row } from "./tree";
import { withProgress, type ChatView } from "./view";

type Commands = Record<string, (...args: never[]) => unknown>;

const execute = vscode.commands.executeCommand;

/** Registers every `goalpost.*` command. A failure is shown as an error message. */
export function registerCommands(
  context: vscode.ExtensionContext,
  projects: Projects,
  view: ChatView,
  drafts: Drafts,
  log: vscode.OutputChannel,
): vscode.Disposable {
  const commands: Commands = {
    ...goalCommands(projects, view),
    ...sessionCommands(projects, view),
    ...attachCommands(projects, view, drafts),
    ...runCommands(projects, view),
    ...setupCommands(context, projects, view),
    check: () => checkChanges(projects.required),
    showLog: () => log.show(),
  };
  const registered = Object.entries(commands).map(([name, run]) =>
    vscode.commands.registerCommand(`goalpost.${name}`, async (...args: never[]) => {
      try {
        await run(...args);
      } catch (error) {
        showError(error);
      }
    }),
  );
  return vscode.Disposable.from(...registered);
}

function showAside(projects: Projects, view: ChatView, aside: Aside): Promise<void> {
  projects.required.setAside(aside);
  return view.reveal();
}

function goalCommands(projects: Projects, view: ChatView): Commands {
  const present = (): Goal => {
    const { goal } = projects.required;
    if (!goal) throw new Error("This session has no goal.");
    return goal;
  };
  const goal = (): Target => ({ sessionId: present().sessionId });
  const control = (method: "goal/pause" | "goal/stop" | "goal/resume") => () => projects.required.request(method, goal());
  const ship = (action: typeof commitGoal) => async () => {
    const aside = await action(projects.required, present(), { confirm, withProgress });
    if (aside) await showAside(projects, view, aside);
  };
  return {
    setGoal: () => view.reveal({ to: "composer", goalMode: true }),
    pause: control("goal/pause"),
    stop: control("goal/stop"),
    resume: control("goal/resume"),
    restartGoal: control("goal/resume"),
    clear: () => projects.required.clearGoal(present()),
    async undoGoal() {
      const project = projects.required;
      await project.request("goal/undo", { sessionId: project.shown?.id });
      project.dismissUndo();
    },
    async editGoal() {
      if (present() !== projects.required.shown?.goal) await projects.required.show(goal());
      await view.reveal({ to: "objective" });
    },
    verify: () => withProgress(projects.required.request("goal/verify", goal())),
    showChanges: () => showGoalChanges(projects.required),
    commit: ship(commitGoal),
    pullRequest: ship(openPullRequest),
    async showControls() {
      const project = projects.current;
      if (project && project.watched !== project.shown) await project.show({ sessionId: project.watched?.id });
      await view.reveal({ to: "controls" });
    },
    async showReport() {
      const report = await projects.required.request("goal/report", goal());
      const aside: Aside = report ? { kind: "report", report } : { kind: "reply", text: "A report is written when the goal stops." };
      await showAside(projects, view, aside);
    },
  };
}

function sessionCommands(projects: Projects, view: ChatView): Commands {
  const show = async (target?: Target): Promise<void> => {
    await projects.required.show(target);
    await view.reveal();
  };
  const showPicked = async (target: Target | undefined): Promise<void> => target && show(target);
  const slash = async (text: string): Promise<void> => {
    await withProgress(projects.required.send({ ...emptyDraft, text }));
    await view.reveal();
  };
  return {
    newSession: () => show(),
    listSessions: async () => showPicked(await pickSession(projects.required)),
    listGoals: async () => showPicked(await pickGoal(projects.required)),
    fork: () => slash("/fork"),
    showFrame: () => slash("/frame"),
    undoRewind: () => slash("/rewind undo"),
    async rewind(row?: Row) {
      const checkpoint = row?.checkpoint ?? (await pickCheckpoint(projects.required));
      if (checkpoint) await slash(`/rewind ${checkpoint.number}`);
    },
    showCheckpoint: (row: Row) => showCheckpointChanges(projects.required, row.checkpoint?.number),
    openDiff,
  };
}

function runCommands(projects: Projects, view: ChatView): Commands {
  const withRun = (title: string, act: (run: Run) => Promise<void>) => async (row?: Row) => {
    const run = row?.run ?? (await pickRun(projects.required, title));
    if (run) await act(run);
  };
  return {
    attachRun: withRun("Attach to a run", (run) => projects.required.show({ id: run.id }).then(() => view.reveal())),
    applyRun: withRun("Apply a run to this folder", (run) => withProgress(applyRun(projects.required, run.id)).then(() => view.reveal())),
    removeRun: withRun("Remove a run", (run) => removeRun(projects.required, run)),
  };
}

function setupCommands(context: vscode.ExtensionContext, projects: Projects, view: ChatView): Commands {
  return {
    chooseModel: (provider?: unknown) =>
      chooseWorker(context, projects.required, typeof provider === "string" ? (provider as Provider) : undefined),
    forgetKeys: () => forgetKeys(context),
    doctor: async () => showAside(projects, view, { kind: "setup", setup: await projects.required.checkSetup() }),
    restartServer: () => projects.required.restart(),
    openSettings: () => execute("workbench.action.openSettings", `@ext:${context.extension.id}`),
    async openWalkthrough() {
      // In a new profile, the first call only opens the editor's own introduction.
      for (let call = 0; call < 2; call++) await execute("workbench.action.openWalkthrough", `${context.extension.id}#start`);
    },
    openFolder: () => execute("vscode.openFolder"),
    manageTrust: () => execute("workbench.trust.manage"),
    async chooseFolder() {
      const root = vscode.workspace.isTrusted && (await pickFolder(projects));
      if (root) projects.choose(root);
    },
    async trustConfiguration() {
      const project = projects.required;
      const detail = "Its .goalpost/config.toml may then loosen permissions, redirect the model and start programs, "
        + "and the MCP servers in its .mcp.json and .vscode/mcp.json are started.";
      if (!(await confirm("Trust this project's configuration?", "Trust", detail))) return;
      const settings = await project.request("project/trust", {});
      await project.checkSetup();
      await showAside(projects, view, { kind: "reply", text: ["Trusted.", ...settings].join("\n") });
    },
  };
}
