// What the status bar says of a project.
import type { Project } from "./project";
import type { Session } from "./protocol.gen";
import { dotted, isPartial, oneLine, statusLine, statusTip } from "./wording";

export interface Status {
  icon: string;
  line: string;
  tip: string;
  needsUser: boolean;
}

export type Unverified = Pick<Session, "root" | "unverifiedFiles">;

const nothing: Unverified = { root: "", unverifiedFiles: [] };

export function unverifiedIn({ watched }: Project): Unverified {
  return watched?.goal ?? watched?.session ?? nothing;
}

/** Returns nothing if there is nothing to say. */
export function statusOf(project: Project): Status | undefined {
  const { failure, watched, shown } = project;
  const goal = watched?.goal ?? null;
  // With no server, what was last heard of the goal may no longer be so.
  if (failure) return goal ? { icon: "error", line: "goal · Server stopped", tip: oneLine(failure, 300), needsUser: true } : undefined;
  const asked = Boolean(watched?.session?.prompts.length || shown?.session?.prompts.length);
  const unverified = unverifiedIn(project).unverifiedFiles.length;
  const line = dotted(statusLine(goal, unverified), asked && goal?.phase !== "waiting" && "Waiting for you");
  if (!line) return undefined;
  const icon = goal?.outdated ? "error" : goal && isPartial(goal) ? "warning" : "target";
  return { icon, line, tip: goal ? statusTip(goal) : "Goalpost", needsUser: asked || Boolean(goal?.pending) };
}
