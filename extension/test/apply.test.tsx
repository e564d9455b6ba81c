import assert from "node:assert/strict";
import { test } from "node:test";
import { render } from "preact-render-to-string";
import { applyRun } from "../src/apply";
import type { Aside } from "../src/messages";
import type { Project } from "../src/project";
import { AsideCard } from "../src/webview/AsideCard";
import { goal } from "./fixtures";

/** A project whose server gives these answers to run/apply, in turn. */
function answering(...answers: unknown[]) {
  const shown: unknown[] = [];
  const project = {
    checkout: "/shop",
    aside: undefined as Aside | undefined,
    setAside: (aside: Aside) => (project.aside = aside),
    poll() {},
    show: (target: unknown) => shown.push(target),
    request: () => ((answer) => (answer instanceof Error ? Promise.reject(answer) : Promise.resolve(answer)))(answers.shift()),
  };
  const card = (): string => render(<AsideCard aside={project.aside!} />).replace(/(\s*<[^>]*>\s*)+/g, "|");
  return { apply: () => applyRun(project as unknown as Project, "r"), card, answers, shown };
}

const first = { run: { id: "r", goal: goal() }, files: [{ path: "cart.js", kind: "modified" }], sessionId: "undo" };
const again = { ...first, files: [], already: true };

test("a double click on Apply keeps the files and Undo, however quick it is", async () => {
  const { apply, card, answers } = answering(first, again);
  await Promise.all([apply(), apply()]);
  assert.equal(answers.length, 1);
  await apply();
  assert.match(card(), /Applied 1 file.*cart\.js.*Undo…/);
});

test("a run that another window has applied can still be undone", async () => {
  const { apply, card } = answering(again);
  await apply();
  assert.match(card(), /Applied already.*Undo…/);
});

test("the card gives the verdict on the merged files, in a conversation that knows of the run", async () => {
  const { apply, card, shown } = answering({ ...first, merged: { broken: true, text: "It does not hold.", output: "1 failed" } });
  await apply();
  assert.match(card(), /It does not hold\.\|1 failed/);
  assert.deepEqual(shown, [{ sessionId: "undo" }]);
});

test("a conflict is a card that lists its files, and any other failure an error", async () => {
  const data = { runId: "r", root: "/run", files: [{ path: "cart.js", cause: "changed on both sides" }] };
  const { apply, card } = answering(Object.assign(new Error("conflicts"), { data }), new Error("still working"));
  await apply();
  assert.match(card(), /\|cart\.js\|changed on both sides\|.*Apply again/);
  await assert.rejects(apply(), /still working/);
});
