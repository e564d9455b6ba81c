import type { Goal, Run, Session, Setup } from "./protocol.gen";

/** "1 file", "2 files". */
export function count(n: number, noun: string): string {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A text on one line, cut to a number of characters. */
export function oneLine(text: string, max = 80): string {
  const characters = [...text.trim().replace(/\s+/g, " ")];
  return characters.length > max ? `${characters.slice(0, max - 1).join("")}…` : characters.join("");
}

/** VS Code makes a link of [label](command:…) in a notification or an input box, and an icon of $(name). This keeps both text. */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function baseName(path: string): string {
  return path.split(/[\\/]/).at(-1) ?? path;
}

/** "2/5", or nothing while there are no criteria. */
export function score({ criteria }: Goal): string {
  return criteria.length ? `${criteria.filter(({ state }) => state === "pass").length}/${criteria.length}` : "";
}

/** Joins the parts that are there with a middle dot. */
export function dotted(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function unverified(files: number, goal: Goal | null): string {
  return goal?.status === "complete" ? `${count(files, "file")} changed since` : `${files} unverified`;
}

/** The status bar's text, such as "goal 2/5 · iteration 3 · Paused · 1 unverified". It is empty if there is nothing to say. */
export function statusLine(goal: Goal | null, unverifiedFiles: number): string {
  return dotted(
    goal !== null && `goal ${score(goal)}`.trim(),
    goal !== null && goal.iteration > 0 && `iteration ${goal.iteration}`,
    goal !== null && goal.phase !== "working" && goal.phase !== "checking" && goal.label,
    unverifiedFiles > 0 && unverified(unverifiedFiles, goal),
    goal?.background && "background",
  );
}

/** The line that follows a goal's label wherever that is shown. It is empty if nothing went unchecked. */
export function unchecked({ unchecked = [] }: Goal): string {
  return unchecked.length ? `Not checked: ${unchecked.join(" ")}` : "";
}

/** A goal that is complete with something unchecked is never drawn as a plain success. */
export function isPartial(goal: Goal): boolean {
  return goal.status === "complete" && unchecked(goal) !== "";
}

/** A run's state in words. One whose goal is no plain success says so. */
export function standingOf({ goal, state }: Run): string {
  const caveat = goal.outdated ? "no longer holds" : isPartial(goal) && "partly verified";
  return caveat ? dotted(state !== "complete" && state, caveat) : state.replace("-", " ");
}

/** The status bar's tooltip. */
export function statusTip(goal: Goal): string {
  const { label, outdated = "", unreviewed = "", objective, reason, nextStep } = goal;
  const lines = [label, outdated, unchecked(goal), unreviewed, objective, reason?.text ?? nextStep];
  return lines.filter(Boolean).map((line) => oneLine(line, 300)).join("\n");
}

/** The codicon for where a goal stands. */
export function goalIcon(goal: Goal): string {
  if (goal.phase === "approval" || (goal.phase === "waiting" && !goal.wait)) return "bell-dot";
  if (goal.outdated) return "error";
  if (isPartial(goal)) return "unverified";
  return { active: "target", paused: "debug-pause", blocked: "warning", complete: "pass-filled" }[goal.status];
}

/** "45 s", "12 min", "1 h 5 min". */
export function duration(seconds: number): string {
  const minutes = Math.floor(seconds / 60);
  if (minutes < 1) return `${Math.floor(seconds)} s`;
  if (minutes < 60) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function ago(time: string, now = Date.now()): string {
  const seconds = (now - Date.parse(time)) / 1000;
  if (seconds < 60) return "just now";
  return seconds < 86_400 ? `${duration(seconds)} ago` : `${count(Math.floor(seconds / 86_400), "day")} ago`;
}

/** Who takes the session's next turn: the one that was chosen in it, or else the one that is set up. It is empty if nobody would. */
export function workerOf({ session, setup }: { session: Session | null; setup: Setup | null }): string {
  return session?.worker?.agent || session?.worker?.model || setup?.worker || "";
}
