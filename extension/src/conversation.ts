import type { Goal, GoalChange, HistoryPage, Item, Session } from "./protocol.gen";
import type { Call, Notice } from "./server";

export function isUnfinished(goal: Goal | null): boolean {
  return goal !== null && goal.status !== "complete" && !goal.background;
}

/**
 * The editor's copy of one open session. Values are replaced, never changed, so that a reader can
 * tell by identity what is new.
 *
 * A notification can overtake the response that names its session, and any change after a
 * response was made brings a notification of its own. So notifications always win.
 */
export class Conversation {
  session: Session | undefined;
  goal: Goal | null = null;
  /** The goal that was cleared or replaced while the session was open here. */
  dropped: Goal | null = null;
  items: readonly Item[] = [];
  /** The cursor of the page before `items`: 0 at the start, undefined until a page is loaded. */
  before: number | undefined;
  private goalSeq = -1;
  private loading: Promise<void> | undefined;

  constructor(readonly id: string) {}

  get busy(): boolean {
    return this.session?.busy === true || this.goal?.status === "active";
  }

  /** Whether the goal works on the user's own files, and has yet to be completed. */
  get unfinished(): boolean {
    return isUnfinished(this.goal);
  }

  /** Takes a session from a response, as far as no notification has brought a newer one. */
  adopt(session: Session): void {
    this.session ??= session;
    if (this.goalSeq < 0) this.takeGoal({ goal: session.metadata["goalpost.goal"], seq: -1 });
  }

  apply(notice: Notice): void {
    switch (notice.method) {
      case "goal/didChange":
        if (notice.params.seq >= this.goalSeq) this.takeGoal(notice.params);
        break;
      case "session/didChange": {
        const { session } = notice.params;
        if (this.session && session.branch !== this.session.branch) {
          this.items = [];
          this.before = this.loading = undefined;
        }
        this.session = session;
        this.adopt(session);
        break;
      }
      case "session/didAddItem":
        this.put(notice.params.item.id, () => notice.params.item);
        break;
      case "session/didStream": {
        const { itemId: id, text } = notice.params;
        this.put(id, (old) => ({ id, kind: "assistant", time: "", ...old, text: (old?.text ?? "") + text }));
      }
    }
  }

  /** Loads the latest page or, once there is one, the page before. Calls that overlap share one request. */
  loadPage(request: Call): Promise<void> {
    if (this.before === 0) return Promise.resolve();
    const loading = (this.loading ??= request("session/history", { sessionId: this.id, before: this.before })
      .then((page) => {
        if (this.loading === loading) this.merge(page); // else a rewind has replaced the conversation
      })
      .finally(() => {
        if (this.loading === loading) this.loading = undefined;
      }));
    return loading;
  }

  private takeGoal({ goal, seq }: Pick<GoalChange, "goal" | "seq">): void {
    // A complete goal that another follows is not lost: it stays in the project's list.
    if (goal?.id !== this.goal?.id) this.dropped = goal && this.goal?.status === "complete" ? null : this.goal;
    this.goal = goal;
    this.goalSeq = seq;
  }

  private merge(page: HistoryPage): void {
    const items = new Map([...page.items, ...this.items].map((item) => [item.id, item]));
    this.items = [...items.values()];
    this.before = page.before;
  }

  private put(id: string, make: (old?: Item) => Item): void {
    const index = this.items.findLastIndex((item) => item.id === id);
    this.items = index < 0 ? [...this.items, make()] : this.items.with(index, make(this.items[index]));
  }
}
