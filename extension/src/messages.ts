// What the extension and its webview say to each other.
import type { Splice } from "./lists";
import type {
  AnswerParams, Applied, ApproveParams, Conflict, Goal, Item, Prompt, Proposal, Report, RewindParams, RewindPreview,
  Commit, PullRequest, Session, Setup, SlashCommand, StartParams,
} from "./protocol.gen";

export type GoalOptions = Pick<StartParams, "verify" | "checks" | "draft" | "limits" | "background">;

export function hasOptions({ verify, checks = [], limits = {}, background }: GoalOptions): boolean {
  return Boolean(verify || checks.join("").trim() || Object.values(limits).some((limit) => limit !== undefined) || background);
}

/** What has been typed into a prompt's card, or over a goal's objective. */
export interface CardDraft {
  text?: string;
  edited?: Proposal;
}

/** What the user has written and not yet sent. */
export interface Draft {
  text: string;
  goalMode: boolean;
  /** Absolute paths. */
  attachments: string[];
  options: GoalOptions;
  /** By `cardKey`. */
  cards?: Record<string, CardDraft>;
}

/** An approval is known by its proposal, since it is asked again under a new id after a pause. */
export function cardKey(sessionId: string, { id, proposal }: Prompt): string {
  return `${sessionId} ${proposal ? JSON.stringify(proposal) : id}`;
}

/** Returns the proposal that an approval's key stands for, and nothing for another card's. */
export function proposalIn(key: string): Proposal | undefined {
  const subject = key.slice(key.indexOf(" ") + 1);
  return subject.startsWith("{") ? (JSON.parse(subject) as Proposal) : undefined;
}

/** The key of an edit to a goal's objective. */
export function objectiveKey({ sessionId, id }: Goal): string {
  return `${sessionId} objective ${id}`;
}

/** Returns the drafts of one session's cards, with their keys. */
export function cardsOf({ cards = {} }: Draft, sessionId: string): [string, CardDraft][] {
  return Object.entries(cards).filter(([key]) => key.startsWith(`${sessionId} `));
}

export const emptyDraft: Draft = { text: "", goalMode: false, attachments: [], options: {} };

/** What came of sending a draft. It is `declined` if the user was asked and thought better of it. */
export type Sent = "done" | "declined" | "goalMode" | "editObjective";

/** A card below the conversation that is not part of it. */
export type Aside =
  | { kind: "reply" | "warning"; text: string }
  | { kind: "report"; report: Report }
  | { kind: "rewind"; preview: RewindPreview }
  | { kind: "applied"; applied: Applied; checkout: string; verifying?: true }
  | { kind: "conflict"; conflict: Conflict; checkout: string }
  | { kind: "shipped"; commit: Commit; request?: PullRequest }
  | { kind: "setup"; setup: Setup };

/** Everything that the view draws, but for the items. */
export interface ViewState {
  stage: "noFolder" | "untrusted" | "starting" | "failed" | "ready";
  failure: string;
  /** The folder's name, if the workspace has several. */
  folder: string;
  setup: Setup | null;
  commands: SlashCommand[];
  session: Session | null;
  goal: Goal | null;
  /** The goal in the status bar, if it belongs to another session. */
  elsewhere: Goal | null;
  /** The goal that was just cleared or replaced, and can be brought back. */
  dropped: Goal | null;
  /** The repository's name, if the folder is only a part of it. */
  partOf: string;
  hasEarlier: boolean;
  aside: Aside | null;
}

/** Who can do the work. */
export const providers = [
  { provider: "editor", icon: "sparkle", name: "VS Code's models", hint: "Copilot and others, with no key" },
  { provider: "anthropic", icon: "cloud", name: "Anthropic", hint: "With an API key" },
  { provider: "openai", icon: "cloud", name: "OpenAI", hint: "With an API key" },
  { provider: "server", icon: "server", name: "Local or other server", hint: "Ollama, LM Studio, vLLM, OpenRouter…" },
  { provider: "agent", icon: "terminal", name: "External agent", hint: "A coding agent that you already have" },
] as const;

export type Provider = (typeof providers)[number]["provider"];

/** The extension's commands that the view's buttons run. */
export const viewCommands = [
  "pause", "resume", "restartGoal", "clear", "undoGoal", "verify", "showReport", "showChanges", "commit", "pullRequest",
  "chooseModel", "chooseFolder", "openFolder", "manageTrust", "openWalkthrough", "openSettings", "restartServer", "showLog",
] as const;

/** What the view can ask the extension to do. */
export interface Actions {
  /** The view has loaded and knows nothing yet. Returns the stored draft. */
  ready(): Draft;
  saveDraft(draft: Draft): void;
  send(draft: Draft): Sent;
  editObjective(objective: string): void;
  interrupt(): void;
  approve(params: ApproveParams): void;
  answer(params: AnswerParams): void;
  rewind(params: RewindParams): void;
  /** Shows the session that an applied run left, with a preview of the rewind that undoes it. */
  previewUnapply(sessionId: string): void;
  dismiss(): void;
  dismissUndo(): void;
  showSession(sessionId: string): void;
  loadEarlier(): void;
  loadCommands(): void;
  run(command: (typeof viewCommands)[number], provider?: Provider): void;
  /** Until `afresh` is set again, the same list of files is searched. */
  findFiles(query: string, afresh: boolean): string[];
  /** These three return paths to attach. */
  pickFiles(): string[];
  storeFile(name: string, base64: string): string;
  resolveUris(uris: string[]): string[];
  /** A path is absolute, or relative to the session's root. */
  openFile(path: string, line?: number): void;
  /** Compares a file with a stored tree. */
  openDiff(path: string, tree: string): void;
  /** Compares a run's side of a file with the checkout's. Both can be edited. */
  openConflict(runRoot: string, checkout: string, path: string): void;
  applyRun(id: string): void;
}

export interface ToExtension {
  id: number;
  action: keyof Actions;
  args: unknown[];
}

/** What a command asks of the view. */
export type Cue = { to: "composer"; goalMode?: true; attach?: string[] } | { to: "controls" | "objective" };

export type ToView =
  | { type: "update"; state: Partial<ViewState>; splice?: Splice<Item> }
  | { type: "result"; id: number; value?: unknown; error?: string }
  | { type: "cue"; cue: Cue };
