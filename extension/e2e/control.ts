import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call } from "./model";
import { cart, forever, mendCents, mendQuantity, objective, propose, readCart } from "./shop";
import type { Window } from "./window";

async function assertInSight(w: Window, ...buttons: string[]): Promise<void> {
  for (const name of buttons) await w.until(() => w.inSight(w.button(name)), `${name} to be in sight`);
}

function times(text: string, words: string): number {
  return text.split(words).length - 1;
}

export const controlFlows: Flows = {
  async "in a low window, cards keep their buttons in sight and lose neither edits nor words"(editor) {
    const { model } = editor;
    const comments = Array.from({ length: 30 }, (_, i) => `// Reason ${i}.\n`).join("");
    const question = `BLOCKED: Which way does **half a cent** go?\n\n${"- One more thing to weigh.\n".repeat(20)}`;
    await model.load({
      steps: [
        ...propose,
        ...propose,
        { text: question },
        readCart,
        mendQuantity,
        call("read", { path: "discount.test.js" }),
        call("edit", { path: "discount.test.js", old: "849);\n", new: `849.15);\n${comments}` }),
        { text: "I corrected the test." },
        readCart,
        { text: "The test was wrong, so the change stays." },
      ],
      loop: [forever],
    });
    const w = await editor.open(editor.project());
    await w.page.setViewportSize({ width: 1280, height: 600 });
    await w.send(`/goal ${objective}`);
    const approval = w.card("Approve the criteria");
    await assertInSight(w, "Approve", "Cancel");
    await w.button("Edit").click();
    await w.view.getByLabel("Criterion 1", { exact: true }).fill("My own words");
    await assertInSight(w, "Approve edited criteria", "Back");
    await w.button("Back").click();
    await approval.getByText("My own words edited").waitFor();
    await w.inspect("low-approval");
    await w.button("Ask for a rewrite").click();
    await w.view.getByLabel("What should change?").fill("Say it plainly.");
    await assertInSight(w, "Rewrite");
    await w.inspect("low-rewrite");
    await w.button("Rewrite").click();
    await w.button("Approve").waitFor();
    assert.match(await model.told(), /My own words/);
    assert.equal(times(await model.told(), "Say it plainly."), 1);

    await w.button("Approve").click();
    await w.card("Question").locator("strong", { hasText: "half a cent" }).waitFor();
    await w.view.getByLabel("Your answer").fill("Let me think.");
    await assertInSight(w, "Answer", "Stop");
    await w.inspect("low-question");
    await w.button("Stop").click();
    await w.until(async () => (await w.composer.inputValue()) === "Let me think.", "the words to move to the composer");

    await w.button("Resume").click();
    const tests = w.card("The old tests do not hold");
    await tests.getByText(/more lines in the diff editor/).waitFor();
    await assertInSight(w, "Allow the change", "Have it restored");
    assert.doesNotMatch((await w.goal.textContent()) ?? "", /--allow/);
    await tests.getByRole("button", { name: "discount.test.js" }).click();
    await w.page.locator(".monaco-diff-editor .editor.modified .view-line", { hasText: "849.15" }).waitFor();
    await w.inspect("low-diff");
    await w.view.getByLabel("Your answer").fill("Finance agreed to it.");
    await w.button("Allow the change").click();
    await w.until(async () => (await model.told()).includes("Finance agreed to it."), "the words to reach the worker");
  },

  async "a message waits visibly, and a goal is edited, replaced, cleared and brought back"(editor) {
    const { model } = editor;
    await model.load({ steps: [...propose, { ...readCart, hold: "busy" }, { hold: "steered" }], loop: [forever] });
    const w = await editor.open(editor.project());
    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await model.held("busy");
    await w.send("Mind the rounding.");
    await w.sees("Waiting for the agent");
    await w.inspect("message-waits");
    await model.release("busy");
    await model.held("steered");
    assert.match(await model.told(), /Mind the rounding/);
    await w.view.getByText("Waiting for the agent").waitFor({ state: "detached" });

    await w.composer.fill("/goal Something else");
    await w.composer.press("Escape");
    await w.until(async () => (await w.composer.inputValue()) === "Something else", "Esc to leave goal mode");
    await w.goalIs("Working");

    await model.load({ loop: propose });
    await w.button("Edit the objective").click();
    await w.page.keyboard.insertText(" Also add an average.");
    await w.inspect("edit-objective");
    await w.button("Change the goal").click();
    await w.goal.getByText("Also add an average.").waitFor();
    await w.goalIs("Awaiting approval");
    assert.equal(await w.composer.inputValue(), "Something else");

    await w.composer.fill("/goal Start afresh.");
    await w.composer.press("Enter");
    await w.page.getByRole("dialog").getByRole("button", { name: "Cancel" }).click();
    await w.button("Start goal").click();
    await w.page.getByRole("dialog").getByRole("button", { name: "Yes" }).click();
    await w.goal.getByText("Start afresh.").waitFor();
    await w.inspect("replaced");
    await w.button("Undo").click();
    await w.goal.getByText("Also add an average.").waitFor();

    await w.button("Clear goal").click();
    await w.dialog("is not finished").getByRole("button", { name: "Clear" }).click();
    await w.goal.waitFor({ state: "detached" });
    await w.button("Undo").click();
    await w.goalIs("Paused");
    await w.send("/goal edit");
    await w.view.locator(".goal textarea:focus").waitFor();
    await w.page.keyboard.press("Escape");

    await w.titleButton("New Session").click();
    await w.button(/^In another session/).waitFor();
    await w.status.getByText("Paused").waitFor();
  },

  async "a failed Verify takes the tick away, and a permission is not work"(editor) {
    const project = editor.project();
    const push = call("bash", { command: "git push origin main" });
    await editor.model.load({ steps: [readCart, ...propose, push, mendQuantity, mendCents, { text: "Both are mended." }] });
    const w = await editor.open(project);
    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await w.goalIs("Waiting for you");
    await w.statusIs("goal 0/2 · iteration 1 · Waiting for you");
    await w.view.getByRole("img", { name: "Waiting for you" }).waitFor();
    await w.inspect("permission-waits");
    await w.button("Allow once").click();
    await w.goalIs("Complete (verified)");

    await w.button("Show the report").click();
    await w.card("Report").waitFor();
    writeFileSync(join(project, "cart.js"), cart(project).replace(" * line.quantity", ""));
    await w.button("Verify now").click();
    await w.status.getByText("no longer holds").waitFor();
    await w.goal.locator(".heading .codicon-error").waitFor();
    await w.card("Report").waitFor({ state: "detached" });
    await w.view.getByRole("article", { name: "Report" }).getByText("out of date").waitFor();
    await w.inspect("outdated");
    await w.button("Show the report").click();
    await w.card("Report").getByRole("heading", { name: "no longer holds" }).waitFor();
  },
};
