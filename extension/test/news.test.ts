import assert from "node:assert/strict";
import { test } from "node:test";
import { Conversation } from "../src/conversation";
import { NewsWatch, stillHolds } from "../src/news";
import type { Goal, Prompt, ReasonCode, Run } from "../src/protocol.gen";
import { goal, partlyVerified, session } from "./fixtures";

/** Returns the notifications that a run of states gives. */
function newsOf(...goals: Goal[]): string[] {
  const watch = new NewsWatch();
  return goals.flatMap((state) => {
    const conversation = new Conversation("s");
    conversation.adopt(session({}, state));
    return watch.read({ runs: [], conversations: new Map([["s", conversation]]) }).map(({ text }) => text);
  });
}

const complete = goal({ status: "complete", label: "Complete (verified)" });
const paused = (code: ReasonCode): Goal => goal({ status: "paused", reason: { code, text: "It ran out." } });

test("an end is announced once, and not if it was already so", () => {
  assert.deepEqual(newsOf(goal(), goal({ phase: "checking" }), complete, complete), ["Complete (verified): Mend the cart"]);
  assert.deepEqual(newsOf(complete, complete), []);
});

test("a partly verified end names what was not checked", () => {
  assert.deepEqual(newsOf(goal(), partlyVerified), ["Complete (partly verified): Mend the cart — Not checked: `npm test` cannot run."]);
});

test("a pause is announced unless the user caused it", () => {
  assert.deepEqual(newsOf(goal(), paused("user"), goal(), paused("interrupted"), goal(), paused("budget")), ["Goal paused: It ran out."]);
});

test("a blocked goal's question is announced once", () => {
  const blocked = goal({ status: "blocked", pending: { id: "1", text: "Up or\ndown?" } as Prompt });
  assert.deepEqual(newsOf(goal(), blocked, blocked), ["Goalpost needs you: Up or down?"]);
});

test("a background run is followed without being attached", () => {
  const watch = new NewsWatch();
  const states = [["running", goal()], ["needs-input", goal()], ["running", goal()], ["complete", complete]] as const;
  const kinds = states
    .flatMap(([state, goal]) => watch.read({ runs: [{ state, goal } as Run], conversations: new Map() }))
    .map(({ kind }) => kind);
  assert.deepEqual(kinds, ["needsUser", "complete"]);
});

test("a goal that loses its process is announced, but not after a reload", () => {
  assert.deepEqual(newsOf(goal(), paused("restart")), ["Goal paused: It ran out."]);
  assert.deepEqual(newsOf(paused("restart")), []);
});

test("a goal that is lost while it waits for approval is announced as paused", () => {
  const pending = { id: "1", text: "Approve?" } as Prompt;
  assert.deepEqual(newsOf(goal({ pending }), { ...paused("restart"), pending }), ["Goal paused: It ran out."]);
});

test("a complete goal that comes to fail is announced once", () => {
  const outdated = { ...complete, label: "No longer holds", outdated: "A check fails." };
  assert.deepEqual(newsOf(complete, outdated, outdated), ["No longer holds: A check fails."]);
});

/** Reports whether the news of a working goal's change to `then` is still true at `now`. */
function holds(then: Goal, now: Goal | null, prompts: Prompt[] = [], state = "running"): boolean {
  const watch = new NewsWatch();
  const runs = [{ state: "running", goal: goal() }, { state, goal: then }] as Run[];
  const [news] = runs.flatMap((run) => watch.read({ runs: [run], conversations: new Map() }));
  const conversation = new Conversation("s");
  conversation.adopt(session({ prompts }, now));
  return stillHolds(news!, conversation);
}

test("a request is out of date once it is answered, though another may wait", () => {
  const asking = (id: string): Goal => goal({ pending: { id, text: "Approve?" } as Prompt });
  assert.deepEqual([asking("1"), asking("2"), goal(), null].map((now) => holds(asking("1"), now)), [true, false, false, false]);
  assert.deepEqual([[{ id: "1" } as Prompt], []].map((prompts) => holds(goal(), goal(), prompts, "needs-input")), [true, false]);
});

test("an end is out of date once the goal is restarted, broken, replaced or cleared", () => {
  const later = [goal(), { ...complete, outdated: "A check fails." }, { ...complete, id: "another" }, null];
  assert.deepEqual([complete, ...later].map((now) => holds(complete, now)), [true, false, false, false, false]);
});
