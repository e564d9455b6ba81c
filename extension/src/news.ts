import type { Conversation } from "./conversation";
import type { Project } from "./project";
import type { Goal, Prompt, ReasonCode } from "./protocol.gen";
import { isPartial, oneLine, unchecked } from "./wording";

/** Something worth a notification. */
export interface News {
  kind: "needsUser" | "complete" | "partial" | "stopped";
  sessionId: string;
  text: string;
  /** The goal as it stood then. */
  goal: Goal | null;
  /** What the user was asked, if that is the news. A run that is not attached does not say, so its id is then empty. */
  promptId?: string;
}

/** Reports whether news is still true of its conversation. VS Code cannot withdraw a notification, so one may be pressed long after. */
export function stillHolds({ goal: then, promptId }: News, { goal, session }: Conversation): boolean {
  if (goal?.id !== then?.id) return false;
  if (promptId === undefined) return goal?.status === then?.status && goal?.outdated === then?.outdated;
  return [goal?.pending ?? [], session?.prompts ?? []].flat().some(({ id }) => id === promptId || promptId === "");
}

/** Pauses that the user caused, and so knows of. */
const ownDoing: readonly (ReasonCode | undefined)[] = ["user", "stopped", "interrupted", "message", "queued"];

interface Standing {
  goal: Goal | null;
  prompt?: Pick<Prompt, "id" | "text">;
}

/** Watches one project for the moments when a goal comes to need the user, or ends. */
export class NewsWatch {
  private readonly known = new Map<string, Standing>();

  /** Returns what has happened since the last call. What was already so when a session was first seen is not news. */
  read({ runs, conversations }: Pick<Project, "runs" | "conversations">): News[] {
    const now = new Map<string, Standing>();
    for (const { goal, state } of runs) {
      const waiting = state === "needs-input" ? { id: "", text: "A background run is waiting." } : undefined;
      now.set(goal.sessionId, { goal, prompt: goal.pending ?? waiting });
    }
    for (const { id, goal, session } of conversations.values()) {
      if (session) now.set(id, { goal, prompt: goal?.pending ?? session.prompts[0] });
    }
    return [...now].flatMap(([sessionId, standing]) => {
      const before = this.known.get(sessionId);
      this.known.set(sessionId, standing);
      const news = before && compare(before, standing);
      return news ? [{ ...news, sessionId, goal: standing.goal }] : [];
    });
  }
}

function compare(before: Standing, { goal, prompt }: Standing): Omit<News, "sessionId" | "goal"> | undefined {
  if (prompt && prompt.id !== before.prompt?.id) {
    return { kind: "needsUser", promptId: prompt.id, text: `Goalpost needs you: ${oneLine(prompt.text, 160)}` };
  }
  if (goal?.outdated && !before.goal?.outdated) return { kind: "needsUser", text: `${goal.label}: ${oneLine(goal.outdated, 160)}` };
  if (!goal || goal.status === "active" || before.goal?.status !== "active" || ownDoing.includes(goal.reason?.code)) return undefined;
  // A notification cannot break a line.
  if (isPartial(goal)) return { kind: "partial", text: `${goal.label}: ${oneLine(goal.objective)} — ${oneLine(unchecked(goal), 300)}` };
  return goal.status === "complete"
    ? { kind: "complete", text: `${goal.label}: ${oneLine(goal.objective)}` }
    : { kind: "stopped", text: `Goal ${goal.status}: ${oneLine(goal.reason?.text ?? "", 160)}` };
}
