import assert from "node:assert/strict";
import { test } from "node:test";
import type { Criterion, Run } from "../src/protocol.gen";
import { duration, goalIcon, inert, oneLine, standingOf, statusLine, statusTip } from "../src/wording";
import { goal, partlyVerified } from "./fixtures";

test("the status line", () => {
  const criteria = ["pass", "fail", "pass", "open", "cant_run"].map((state) => ({ state }) as Criterion);
  const stopped = { criteria, iteration: 3, phase: undefined };
  assert.equal(statusLine(goal({ criteria, iteration: 3 }), 0), "goal 2/5 · iteration 3");
  assert.equal(statusLine(goal({ ...stopped, status: "paused", label: "Paused" }), 2), "goal 2/5 · iteration 3 · Paused · 2 unverified");
  assert.equal(
    statusLine(goal({ ...stopped, status: "complete", label: "Done" }), 1),
    "goal 2/5 · iteration 3 · Done · 1 file changed since",
  );
  assert.equal(statusLine(goal({ iteration: 0, phase: "drafting", label: "Drafting criteria" }), 0), "goal · Drafting criteria");
  assert.equal(statusLine(null, 0), "");
});

test("a partly verified goal says what was not checked, and has not the icon of a verified one", () => {
  assert.equal(statusTip(partlyVerified), "Complete (partly verified)\nNot checked: `npm test` cannot run.\nMend the cart\nReview it.");
  assert.notEqual(goalIcon(partlyVerified), goalIcon(goal({ status: "complete" })));
});

test("a goal that no judge has reviewed says so", () => {
  const unreviewed = goal({ status: "complete", label: "Complete (verified)", unreviewed: "Not reviewed.", nextStep: "Review it." });
  assert.equal(statusTip(unreviewed), "Complete (verified)\nNot reviewed.\nMend the cart\nReview it.");
});

test("a run that is no plain success is not listed as complete", () => {
  const outdated = goal({ status: "complete", outdated: "A check fails." });
  const runs = [[goal(), "needs-input"], [partlyVerified, "complete"], [outdated, "complete"], [outdated, "applied"]] as const;
  assert.deepEqual(
    runs.map(([goal, state]) => standingOf({ goal, state } as Run)),
    ["needs input", "partly verified", "no longer holds", "applied · no longer holds"],
  );
});

test("text is cut between characters", () => assert.equal(oneLine(" 😀😀\n😀😀 ", 4), "😀😀 …"));

test("durations", () => assert.deepEqual([59.9, 60, 3900, 7200].map(duration), ["59 s", "1 min", "1 h 5 min", "2 h"]));

test("the editor's own markup stays text", () => {
  const text = "[a](command:x) [b](https://example.com) $(date)";
  assert.doesNotMatch(inert(text), /\]\(|\$\(/);
  assert.equal(inert(text).replaceAll("\u200b", ""), text);
});
