import { Conversation } from "./conversation";
import { hasOptions, type Aside, type Draft } from "./messages";
import type { Goal, Run, Session, Setup, SlashCommand, Target } from "./protocol.gen";
import type { Call, Listener, Notice, Published, Server } from "./server";
import { isCommand, spellsOutGoal } from "./slash";
import { causeOf } from "./wording";

/** What a project needs from the editor. */
export interface Host {
  connect(listener: Listener): Promise<Server>;
  changed(): void;
  published(diagnostics: Published): void;
  logged(line: string): void;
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
  private lifetime = Promise.resolve();
  private crashes: number[] = [];
  private outdated = false;
  private showCalls = 0;

  /** `first` is the session to show at the start: by default the server's choice, and with null an empty conversation. */
  constructor(
    readonly root: string,
    private readonly host: Host,
    private readonly first: Target | null = {},
  ) {}

  /** The project's root as the server finds it, which may be above the folder. */
  get checkout(): string {
    return this.setup?.root ?? this.root;
  }

  /** The conversation whose goal is active in this folder. */
  get working(): Conversation | undefined {
    return [...this.conversations.values()].find(({ goal }) => goal?.status === "active" && !goal.background);
  }

  /** The conversation that the status bar and the badges concern. No goal that is being read may hide the one that is working. */
  get watched(): Conversation | undefined {
    return this.working ?? this.shown;
  }

  /** The conversation that the goal commands concern: the shown one, unless it has no goal and another is working. */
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

  /** Hands a draft to the server. Resolves to whether the composer is to be in goal mode next. */
  async send(draft: Draft): Promise<boolean> {
    const { text, options } = draft;
    const attachments = draft.attachments.map((path) => ({ path }));
    const sessionId = this.shown?.id;
    if (draft.goalMode && text.trimStart().startsWith("/") && !this.commands.length) await this.loadCommands();
    if (draft.goalMode && spellsOutGoal(text, this.commands) && hasOptions(options)) {
      throw new Error("Leave out “/goal”: the options go only with a plain objective.");
    }
    if (draft.goalMode && !isCommand(text, this.commands)) {
      const goal = await this.request("goal/start", { ...options, sessionId, objective: text, attachments });
      if (goal?.background) this.setAside({ kind: "reply", text: `Started the background run ${goal.id}.` });
      else await this.show({ sessionId: goal?.sessionId });
      void this.poll();
      return false;
    }
    const result = await this.request("session/send", { sessionId, text, attachments });
    if (result.sessionId && result.sessionId !== sessionId) await this.show({ sessionId: result.sessionId });
    if (result.rewind) this.setAside({ kind: "rewind", preview: result.rewind });
    else this.setAside(result.reply ? { kind: "reply", text: result.reply } : undefined);
    void this.poll();
    return result.goalMode ?? false;
  }

  /** Looks for what no notification announces: background runs, and a goal started in a terminal or another window. */
  async poll(): Promise<void> {
    const request = this.server?.request;
    if (!request) return;
    try {
      const [runs, goal] = await Promise.all([request("run/list", {}), request("goal/get", {})]);
      if (JSON.stringify(runs) !== JSON.stringify(this.runs)) this.runs = runs;
      if (goal?.status === "active" && !this.conversations.has(goal.sessionId)) await this.open(request, { sessionId: goal.sessionId });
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
    const target = this.shown ? { sessionId: this.shown.id } : !this.setup && this.first;
    const [setup, shown] = await Promise.allSettled([request("project/doctor", {}), target && this.open(request, target)]);
    if (setup.status === "fulfilled") this.setup = setup.value;
    this.shown = (shown.status === "fulfilled" && shown.value) || undefined;
    const failed = [setup, shown].find((result) => result.status === "rejected");
    if (failed) this.aside = { kind: "warning", text: causeOf(failed.reason) };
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
    const idle = [...this.conversations.values()].filter((conversation) => conversation !== this.shown && !conversation.busy);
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
    const id = notice.method === "session/didChange" ? notice.params.session.id : notice.params?.sessionId;
    if (!id) return; // one of LSP's own, which this client does not draw
    const conversation = this.conversation(id);
    const { goal: old } = conversation;
    conversation.apply(notice);
    // A report or a command's reply describes the goal as it stood, which may be as complete.
    const moved = conversation.goal?.id !== old?.id || conversation.goal?.status !== old?.status;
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
    if (this.outdated && !(this.server && this.busy)) void this.restart();
    this.host.changed();
  }
}
