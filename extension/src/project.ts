import { relative } from "node:path";
import { Conversation, isUnfinished } from "./conversation";
import { hasOptions, type Aside, type Draft, type Sent } from "./messages";
import type { Goal, Run, SendParams, Session, Setup, SlashCommand, StartParams, Target, Upload } from "./protocol.gen";
import type { Call, Listener, Notice, Published, Server } from "./server";
import { isCommand, mayStartGoal } from "./slash";
import { causeOf, oneLine } from "./wording";

/** What a project needs from the editor. */
export interface Host {
  connect(listener: Listener): Promise<Server>;
  changed(): void;
  published(diagnostics: Published): void;
  logged(line: string): void;
  /** Asks the user, with a button named `action`, and reports whether they agreed. */
  confirm(question: string, action: string): Promise<boolean>;
  /** Says how to attach a file as the user sees it, which may not be as it is saved. */
  upload(path: string): Upload;
}

/** What is known of a folder before its server starts. */
export interface Folder {
  realPath: string;
  /** The session that the folder last showed. */
  sessionId?: string;
  /** Something unsent waits for that session, or for an empty conversation if there was none. */
  unsent?: boolean;
}

const maxCrashes = 3;
const crashWindowMs = 60_000;

/** One workspace folder: its server's lifetime and the state that the server has reported. */
export class Project {
  server: Server | undefined;
  /** Why there is no server, unless one is starting. */
  failure: string | undefined;
  setup: Setup | undefined;
  commands: SlashCommand[] = [];
  runs: Run[] = [];
  /** The conversation in the view. With none, the next message begins one. */
  shown: Conversation | undefined;
  aside: Aside | undefined;
  readonly conversations = new Map<string, Conversation>();
  /** The conversation whose goal was last at work here. It outlasts a crash of the server. */
  private followed: Conversation | undefined;
  private lifetime = Promise.resolve();
  private crashes: number[] = [];
  private outdated = false;
  private showCalls = 0;

  constructor(
    readonly root: string,
    private readonly host: Host,
    private readonly folder: Folder = { realPath: root },
  ) {}

  /** The project's root as the server finds it, which may be above the folder. */
  get checkout(): string {
    return this.setup?.root ?? this.root;
  }

  /** Whether the folder is only a part of the project, whose other folders have the same goals and sessions. */
  get isPart(): boolean {
    return this.setup !== undefined && relative(this.checkout, this.folder.realPath) !== "";
  }

  /** The conversation that the status bar and the badges concern. No goal that is being read may hide the one that is under way. */
  get watched(): Conversation | undefined {
    return this.followed ?? this.shown;
  }

  /** The conversation that the goal commands concern: the shown one, unless it has no goal and another is under way. */
  get foremost(): Conversation | undefined {
    return this.shown?.goal ? this.shown : this.watched;
  }

  get goal(): Goal | null {
    return this.foremost?.goal ?? null;
  }

  get busy(): boolean {
    return [...this.conversations.values()].some(({ busy, goal }) => busy && !goal?.background);
  }

  readonly request: Call = async (method, params, cancel) => {
    if (!this.server) await this.lifetime;
    if (!this.server) throw new Error(this.failure ?? "The Goalpost server is not running.");
    return this.server.request(method, params, cancel);
  };

  /** Starts the server, or replaces it. It never rejects: see `failure`. */
  restart(): Promise<void> {
    this.outdated = false;
    return (this.lifetime = this.stop().then(() => this.start()));
  }

  /** Restarts the server with new settings, as soon as that interrupts nothing. */
  restartWhenIdle(): void {
    this.outdated = true;
    this.changed();
  }

  stop(): Promise<void> {
    return (this.lifetime = this.lifetime.then(async () => {
      const { server } = this;
      this.server = undefined;
      await server?.stop();
    }));
  }

  /** Shows a session or, with no target, an empty conversation. */
  async show(target?: Target): Promise<void> {
    const call = ++this.showCalls;
    const conversation = target && (await this.open(this.request, target));
    if (call !== this.showCalls) return; // the user has since asked for another
    if (conversation !== this.shown && this.shown) this.shown.dropped = null;
    if (conversation?.unfinished || !this.followed?.unfinished) this.followed = undefined; // `changed` picks the next
    this.shown = conversation;
    this.setAside(undefined);
    await this.closeIdle();
  }

  setAside(aside: Aside | undefined): void {
    this.aside = aside;
    this.changed();
  }

  async loadEarlier(): Promise<void> {
    await this.shown?.loadPage(this.request);
    this.changed();
  }

  /** Asks again what is set up, since the server reads config.toml afresh for each turn. */
  async checkSetup(): Promise<Setup> {
    const setup = (this.setup = await this.request("project/doctor", {}));
    this.changed();
    return setup;
  }

  /** The list is fetched only when the user reaches for it, since it starts the MCP servers. */
  async loadCommands(): Promise<void> {
    this.commands = await this.request("session/commands", {});
    this.changed();
  }

  /** Hands a draft to the server. */
  async send(draft: Draft): Promise<Sent> {
    const { text, goalMode, options } = draft;
    const attachments = draft.attachments.map((path) => this.host.upload(path));
    if (goalMode && text.trimStart().startsWith("/") && !this.commands.length) await this.loadCommands();
    if (goalMode && mayStartGoal(text, this.commands) && hasOptions(options)) {
      throw new Error("Leave out “/goal”: the options go only with a plain objective.");
    }
    const sessionId = this.shown?.id;
    if (!goalMode || isCommand(text, this.commands)) return this.say({ sessionId, text, attachments });
    if (!options.background && !(await this.mayDrop(this.shown?.goal, "Replace"))) return "declined";
    await this.startGoal({ ...options, sessionId, objective: text, attachments });
    return "done";
  }

  async startGoal(params: StartParams): Promise<void> {
    const goal = await this.request("goal/start", params);
    if (goal?.background) this.setAside({ kind: "reply", text: `Started the background run ${goal.id}.` });
    else await this.show({ sessionId: goal?.sessionId });
    void this.poll();
  }

  /** Clears a goal where the user can see it go, and so undo that. */
  async clearGoal(goal: Goal): Promise<void> {
    const { sessionId } = goal;
    if (!(await this.mayDrop(goal, "Clear"))) return;
    if (sessionId !== this.shown?.id) await this.show({ sessionId });
    await this.request("goal/clear", { id: goal.id });
  }

  /** Withdraws the offer to bring back the goal that was cleared or replaced. */
  dismissUndo(): void {
    if (this.shown) this.shown.dropped = null;
    this.changed();
  }

  private async mayDrop(goal: Goal | null | undefined, action: "Clear" | "Replace"): Promise<boolean> {
    if (!goal?.holdsWork) return true;
    const question = `“${oneLine(goal.objective)}” is not finished. ${action} it?`;
    return this.host.confirm(`${question} Your files stay as they are, and Undo brings the goal back.`, action);
  }

  private async say(params: SendParams): Promise<Sent> {
    const result = await this.request("session/send", params);
    if (result.confirm) return (await this.host.confirm(result.confirm, "Yes")) ? this.say({ ...params, confirmed: true }) : "declined";
    if (result.sessionId && result.sessionId !== params.sessionId) await this.show({ sessionId: result.sessionId });
    if (result.rewind) this.setAside({ kind: "rewind", preview: result.rewind });
    else this.setAside(result.reply ? { kind: "reply", text: result.reply } : undefined);
    void this.poll();
    if (result.editObjective) return "editObjective";
    return result.goalMode ? "goalMode" : "done";
  }

  /** Looks for what no notification announces: background runs, and a goal started in a terminal or another window. */
  async poll(): Promise<void> {
    const request = this.server?.request;
    if (!request) return;
    try {
      const [runs, goal] = await Promise.all([request("run/list", {}), request("goal/get", {})]);
      if (JSON.stringify(runs) !== JSON.stringify(this.runs)) this.runs = runs;
      // The goal of a run that was removed cannot be brought back.
      if (this.shown?.dropped?.background && !runs.some(({ id }) => id === this.shown?.id)) this.shown.dropped = null;
      if (goal && !this.conversations.has(goal.sessionId) && (goal.status === "active" || (!this.followed && isUnfinished(goal)))) {
        const conversation = await this.open(request, { sessionId: goal.sessionId });
        this.followed ??= conversation;
      }
      this.changed();
    } catch (error) {
      this.host.logged(`Cannot refresh: ${causeOf(error)}`);
    }
  }

  private async start(): Promise<void> {
    this.failure = undefined;
    this.conversations.clear();
    this.host.changed();
    try {
      const server = await this.host.connect({
        notified: (notice) => this.notified(notice),
        logged: (line) => this.host.logged(line),
        crashed: (cause) => this.crashed(cause),
      });
      await this.load(server.request);
      this.server = server;
      void this.poll();
    } catch (error) {
      this.failure = causeOf(error);
    }
    this.changed();
  }

  /** Fills the view. A damaged session must not keep the user from starting another. */
  private async load(request: Call): Promise<void> {
    const tried = <T>(work: Promise<T>): Promise<T | undefined> =>
      work.catch((error) => void (this.aside = { kind: "warning", text: causeOf(error) }));
    const open = async (target?: Target): Promise<Conversation | undefined> => target && tried(this.open(request, target));
    const reopen = (sessionId?: string): Promise<Conversation | undefined> => open(sessionId ? { sessionId } : undefined);
    const showsLatest = !this.setup && !this.shown && !this.folder.unsent;
    const [setup, shown, followed] = await Promise.all([
      tried(request("project/doctor", {})),
      showsLatest ? open({}) : reopen(this.setup ? this.shown?.id : (this.shown?.id ?? this.folder.sessionId)),
      reopen(this.followed?.id),
    ]);
    this.setup = setup ?? this.setup;
    this.followed = followed;
    this.shown = shown;
    if (!showsLatest || !this.isPart) return;
    // The latest session may be another folder's, whose goal a new one would replace.
    this.followed = shown?.unfinished ? shown : undefined;
    this.shown = await reopen(this.folder.sessionId);
  }

  private async open(request: Call, target: Target): Promise<Conversation | undefined> {
    const session: Session | null = await request("session/open", target);
    if (!session) return undefined;
    const conversation = this.conversation(session.id);
    conversation.adopt(session);
    if (conversation.before === undefined) await conversation.loadPage(request);
    return conversation;
  }

  /** An open session costs the server a watch and keeps its failures in the Problems panel, so only those in use stay open. */
  private async closeIdle(): Promise<void> {
    const inUse = (other: Conversation): boolean =>
      other === this.shown || other === this.followed || (other.busy && !other.goal?.background);
    const idle = [...this.conversations.values()].filter((other) => !inUse(other));
    const close = async ({ id }: Conversation): Promise<void> => {
      await this.request("session/close", { sessionId: id }).catch(() => {}); // one that was removed is closed too
      this.conversations.delete(id);
    };
    await Promise.all(idle.map(close));
  }

  private conversation(id: string): Conversation {
    const conversation = this.conversations.get(id) ?? new Conversation(id);
    this.conversations.set(id, conversation);
    return conversation;
  }

  private notified(notice: Notice): void {
    if (notice.method === "textDocument/publishDiagnostics") return this.host.published(notice.params);
    if (notice.method === "window/showMessage") return this.setAside({ kind: "warning", text: notice.params.message });
    if (notice.method === "run/didApply") {
      return this.setAside({ kind: "applied", applied: notice.params, checkout: this.checkout, verifying: true });
    }
    const id = notice.method === "session/didChange" ? notice.params.session.id : notice.params?.sessionId;
    if (!id) return; // one of LSP's own, which this client does not draw
    const conversation = this.conversation(id);
    const { goal: old } = conversation;
    conversation.apply(notice);
    // A report or a command's reply describes the goal as it stood, which may be as complete.
    const moved = (["id", "status", "outdated"] as const).some((field) => conversation.goal?.[field] !== old?.[field]);
    if (moved && conversation === this.shown && (this.aside?.kind === "report" || this.aside?.kind === "reply")) this.aside = undefined;
    if (conversation === this.shown && conversation.before === undefined) {
      this.loadEarlier().catch((error) => this.setAside({ kind: "warning", text: causeOf(error) }));
    }
    this.changed();
  }

  private crashed(cause: string): void {
    this.host.logged(cause);
    this.server = undefined;
    this.crashes = [...this.crashes.filter((time) => time > Date.now() - crashWindowMs), Date.now()];
    if (this.crashes.length < maxCrashes) {
      this.aside = { kind: "warning", text: `The server stopped unexpectedly and was started again. ${cause}` };
      void this.restart();
    } else {
      this.failure = `The server stopped ${maxCrashes} times in a minute. ${cause}`;
      this.changed();
    }
  }

  private changed(): void {
    const working = [...this.conversations.values()].find(({ unfinished, goal }) => unfinished && goal?.status === "active");
    if (!this.followed?.goal) this.followed = this.shown?.unfinished ? this.shown : undefined;
    this.followed = working ?? this.followed;
    if (this.outdated && !(this.server && this.busy)) void this.restart();
    this.host.changed();
  }
}
