// What the extension and its webview say to each other.
import type { Splice } from "./lists";
import type {
  AnswerParams, ApproveParams, Goal, Item, Report, RewindParams, RewindPreview, Session, Setup, SlashCommand, StartParams,
} from "./protocol.gen";

export type GoalOptions = Pick<StartParams, "verify" | "checks" | "limits" | "background">;

/** What is in the composer. */
export interface Draft {
  text: string;
  goalMode: boolean;
  /** Absolute paths. */
  attachments: string[];
  options: GoalOptions;
}

export const emptyDraft: Draft = { text: "", goalMode: false, attachments: [], options: {} };

/** A card below the conversation that is not part of it. */
export type Aside =
  | { kind: "reply" | "warning"; text: string }
  | { kind: "report"; report: Report }
  | { kind: "rewind"; preview: RewindPreview }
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
  /** A goal that is working in a session other than this one. */
  elsewhere: Goal | null;
  hasEarlier: boolean;
  aside: Aside | null;
}

export type Provider = "anthropic" | "openai" | "server" | "agent";

/** The extension's commands that the view's buttons run. */
export const viewCommands = [
  "pause", "resume", "restartGoal", "clear", "verify", "showReport", "showChanges", "showControls", "listSessions",
  "chooseModel", "chooseFolder", "openFolder", "manageTrust", "openWalkthrough", "openSettings", "restartServer", "showLog",
] as const;

/** What the view can ask the extension to do. */
export interface Actions {
  /** The view has loaded and knows nothing yet. Returns the stored draft. */
  ready(): Draft;
  saveDraft(draft: Draft): void;
  /** Returns whether the composer is to be in goal mode next. */
  send(draft: Draft): boolean;
  interrupt(): void;
  approve(params: ApproveParams): void;
  answer(params: AnswerParams): void;
  rewind(params: RewindParams): void;
  dismiss(): void;
  loadEarlier(): void;
  loadCommands(): void;
  run(command: (typeof viewCommands)[number], provider?: Provider): void;
  findFiles(query: string): string[];
  /** These three return paths to attach. */
  pickFiles(): string[];
  storeFile(name: string, base64: string): string;
  resolveUris(uris: string[]): string[];
  /** A path is absolute, or relative to the session's root. */
  openFile(path: string, line?: number): void;
  /** Compares a file with a stored tree. */
  openDiff(path: string, tree: string): void;
}

export interface ToExtension {
  id: number;
  action: keyof Actions;
  args: unknown[];
}

/** What a command asks of the view. */
export type Cue = { to: "composer"; goalMode?: true; attach?: string[] } | { to: "controls" };

export type ToView =
  | { type: "update"; state: Partial<ViewState>; splice?: Splice<Item> }
  | { type: "result"; id: number; value?: unknown; error?: string }
  | { type: "cue"; cue: Cue };
