import assert from "node:assert/strict";
import { test } from "node:test";
import { Conversation } from "../src/conversation";
import { spliceBetween } from "../src/lists";
import type { HistoryPage } from "../src/protocol.gen";
import type { Call } from "../src/server";
import { goal, item, session } from "./fixtures";

const texts = ({ items }: Conversation): unknown[] => items.map(({ text }) => text);

/** A server whose history answers wait to be given. */
function slowServer(): { request: Call; answers: ((page: HistoryPage) => void)[] } {
  const answers: ((page: HistoryPage) => void)[] = [];
  return { request: () => new Promise((resolve) => answers.push(resolve)), answers };
}

test("a response does not undo the notifications that overtook it", () => {
  const c = new Conversation("s");
  c.apply({ method: "goal/didChange", params: { sessionId: "s", seq: 0, goal: null } });
  c.apply({ method: "session/didChange", params: { session: session({ title: "new" }, goal()) } });
  c.adopt(session({ title: "old" }, goal()));
  assert.deepEqual([c.goal, c.session?.title], [null, "new"]);
});

test("an older goal does not replace a newer one", () => {
  const c = new Conversation("s");
  for (const seq of [1, 3, 2]) c.apply({ method: "goal/didChange", params: { sessionId: "s", seq, goal: goal({ iteration: seq }) } });
  assert.equal(c.goal?.iteration, 3);
});

test("chunks build an item, and the finished item replaces them", () => {
  const c = new Conversation("s");
  for (const text of ["Hel", "lo"]) c.apply({ method: "session/didStream", params: { sessionId: "s", itemId: "a", text } });
  assert.deepEqual(texts(c), ["Hello"]);
  c.apply({ method: "session/didAddItem", params: { sessionId: "s", item: item("a", "Hello.") } });
  assert.deepEqual(texts(c), ["Hello."]);
});

test("pages merge with live items, in order and without doubles", async () => {
  const c = new Conversation("s");
  const { request, answers } = slowServer();
  const loads = [c.loadPage(request), c.loadPage(request)];
  for (const live of [item("c", "c, finished"), item("d")])
    c.apply({ method: "session/didAddItem", params: { sessionId: "s", item: live } });
  answers[0]!({ items: [item("b"), item("c")], before: 1 });
  await Promise.all(loads);
  const earlier = c.loadPage(request);
  answers[1]!({ items: [item("a")], before: 0 });
  await earlier;
  await c.loadPage(request);
  assert.deepEqual(texts(c), ["a", "b", "c, finished", "d"]);
  assert.equal(answers.length, 2);
});

test("a page of the branch that was rewound is dropped", async () => {
  const c = new Conversation("s");
  const { request, answers } = slowServer();
  c.adopt(session());
  const stale = c.loadPage(request);
  c.apply({ method: "session/didChange", params: { session: session({ branch: 1 }) } });
  const fresh = c.loadPage(request);
  answers[1]!({ items: [item("kept")], before: 0 });
  answers[0]!({ items: [item("kept"), item("rewound")], before: 0 });
  await Promise.all([stale, fresh]);
  assert.deepEqual(texts(c), ["kept"]);
});

test("a splice turns any list into any other, and carries only what is new", () => {
  const [a, b, c] = [item("a"), item("b"), item("c")];
  const lists = [[], [a], [b], [a, b], [b, a], [a, c], [a, b, c], [c, a, b]];
  for (const old of lists) {
    for (const next of lists) {
      const splice = spliceBetween(old, next);
      assert.deepEqual(splice ? old.toSpliced(splice.start, splice.remove, ...splice.items) : old, next);
    }
  }
  assert.deepEqual(spliceBetween([a, b], [c, a, b]), { start: 0, remove: 0, items: [c] });
  assert.equal(spliceBetween([a, b], [a, b]), undefined);
});
