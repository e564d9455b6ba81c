import type { Goal, Item, Session } from "../src/protocol.gen";

/** Only the fields that the code under test reads are filled in. */
export function goal(changes: Partial<Goal> = {}): Goal {
  return {
    id: "g", sessionId: "s", objective: "Mend the cart", status: "active", phase: "working", label: "Working",
    reason: null, iteration: 1, criteria: [], unverifiedFiles: [], ...changes,
  } as Goal;
}

export const partlyVerified = goal({
  status: "complete",
  phase: undefined,
  proof: "partial",
  label: "Complete (partly verified)",
  unchecked: ["`npm test` cannot run."],
  nextStep: "Review it.",
});

export function session(changes: Partial<Session> = {}, itsGoal: Goal | null = null): Session {
  const metadata = { "goalpost.goal": itsGoal };
  return { id: "s", busy: false, branch: 0, prompts: [], unverifiedFiles: [], metadata, ...changes } as Session;
}

export function item(id: string, text = id): Item {
  return { id, kind: "assistant", time: "", text };
}
