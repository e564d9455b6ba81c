import assert from "node:assert/strict";
import { test } from "node:test";
import { Conversation } from "../src/conversation";
import { NewsWatch } from "../src/news";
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
