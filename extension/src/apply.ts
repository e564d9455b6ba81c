// Applying a background run, and the card that says what came of it.
import type { Project } from "./project";
import type { Conflict } from "./protocol.gen";

type Applier = Pick<Project, "request" | "aside" | "setAside" | "checkout" | "poll" | "shown" | "show">;

const underWay = new Map<string, Promise<void>>();

/** A second click, during an apply or right after it, leaves the first one's card as it is. */
export function applyRun(project: Applier, id: string): Promise<void> {
  const applying = underWay.get(id) ?? apply(project, id).finally(() => underWay.delete(id));
  underWay.set(id, applying);
  return applying;
}

async function apply(project: Applier, id: string): Promise<void> {
  const { checkout, aside } = project;
  try {
    const applied = await project.request("run/apply", { id, sessionId: project.shown?.session?.id });
    const shownAlready = applied.already && aside?.kind === "applied" && aside.applied.sessionId === applied.sessionId;
    // An empty conversation would know nothing of the run.
    if (!project.shown && applied.sessionId) await project.show({ sessionId: applied.sessionId });
    project.setAside({ kind: "applied", applied: shownAlready ? { ...aside.applied, merged: applied.merged } : applied, checkout });
  } catch (error) {
    const conflict = (error as { data?: Conflict }).data;
    if (!conflict?.files) throw error;
    project.setAside({ kind: "conflict", conflict, checkout });
  }
  void project.poll();
}
