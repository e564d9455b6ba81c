import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call } from "./model";
import { cart, forever, mendCents, mendQuantity, objective, propose, readCart } from "./shop";
import { pasteImage } from "./transfer";

export const goalFlows: Flows = {
  async "a goal with attachments is approved, paused, resumed, verified and restarted"(editor) {
    const { model } = editor;
    const project = editor.project();
    writeFileSync(join(project, "notes.txt"), "Finance wants whole cents.");
    await model.load({
      steps: [
        readCart, ...propose,
        { ...mendQuantity, text: "`subtotal` ignores the quantity." },
        { text: "Quantities now count, so **this is done**.", hold: "first" },
        { ...mendCents, text: "Not yet: 15% off 999 gives `849.15`. I will round the result." },
        call("bash", { command: "node --test" }), { text: "Totals now count quantities and round to whole cents." },
      ],
      loop: [forever],
    });
    const w = await editor.open(project);
    await w.sees("What should be true?");
    await w.inspect("empty");

    await w.send("/goal");
    await w.view.getByRole("heading", { name: "Set goal" }).waitFor();
    await w.composer.fill(objective);
    await pasteImage(w);
    await w.button("Attach files").click();
    await w.pick("notes.txt");
    await w.button("Remove notes.txt").waitFor();
    await w.inspect("goal-mode");
    await w.button("Start goal").click();

    await w.card("Approve the criteria").waitFor();
    await w.statusIs("goal 0/2 · Awaiting approval");
    await w.inspect("approval");
    const drafted = (await model.requests()).map(({ raw }) => raw).join();
    assert.ok(drafted.includes("data:image/png") && drafted.includes("Finance wants whole cents."), "the model got both attachments");
    await w.button("Approve").click();

    await model.held("first");
    await w.statusIs("goal 0/2 · iteration 1 · 1 unverified");
    await w.inspect("working");
    await w.button("Pause").click();
    await model.release("first");
    await w.goalIs("Paused");
    await w.statusIs("goal 1/2 · iteration 1 · Paused");
    await w.button("Fails Discounts give whole cents").click();
    await w.goal.getByText("849.15").waitFor();
    await w.inspect("paused");
    await w.button("Fails Discounts give whole cents").click();
    assert.equal(await w.toast(/[Gg]oal/).count(), 0, "the user's own pause is no news");

    await w.button("Resume").click();
    await w.goalIs("Complete (verified)");
    await w.statusIs("goal 2/2 · iteration 2 · Complete (verified)");
    await w.toast("Complete (verified)").getByRole("button", { name: "Review changes" }).click();
    await w.page.locator(".multiDiffEditor .view-line", { hasText: "Math.round" }).waitFor();
    await w.inspect("complete");
    await w.goal.getByTitle("Goal details").click();
    await w.view.getByRole("img", { name: "Passing criteria by iteration: 1, 2 of 2" }).waitFor();
    await w.view.getByRole("progressbar", { name: "Iterations" }).waitFor();
    await w.inspect("details");
    await w.goal.getByTitle("Goal details").click();
    await w.button("Show the report").click();
    await w.card("Report").getByText("Open report.md").waitFor();
    await w.inspect("report");

    writeFileSync(join(project, "cart.js"), cart(project).replace(" * line.quantity", ""));
    await w.statusIs("goal 2/2 · iteration 2 · Complete (verified) · 1 file changed since");
    await w.button("Restart goal").click();
    await model.held("never");
    await w.goalIs("Working");
    await w.status.getByText("goal 1/2").waitFor();
    await w.button("Stop").click();
    await w.goalIs("Paused");
    await w.button("Clear goal").click();
    await w.dialog("is not finished").getByRole("button", { name: "Clear" }).click();
    await w.goal.waitFor({ state: "detached" });
  },

  async "first run leads from no model to a verified goal, and a bad attachment costs no draft"(editor) {
    const project = editor.project();
    editor.setMachine({ "goalpost.model": undefined, "goalpost.baseUrl": undefined });
    await editor.model.load({ keyless: false, steps: [readCart, mendQuantity, { text: "Mended." }] });
    const w = await editor.open(project);
    const key = await editor.model.key();
    await w.sees("Who does the work?");
    await w.inspect("first-run");
    await w.button(/^Local or other server/).click();
    await w.input("Server address", `${editor.model.url}/v1`);
    await w.input("API key", key);
    await w.pick("openai/scripted");
    await w.button("Model: scripted").waitFor();
    assert.ok(!JSON.stringify(editor.machineSettings()).includes(key), "the key is not in the settings");

    await w.button("Set a goal").click();
    await w.composer.fill(objective);
    await w.button("Show the options").click();
    await w.view.getByLabel("Checks").fill("node --test subtotal.test.js\n");
    await w.send("/goal status");
    await w.send("/goal");
    assert.equal(await w.view.getByLabel("Checks").inputValue(), "node --test subtotal.test.js\n");
    await w.composer.fill(objective);
    const gone = join(project, "gone.txt");
    writeFileSync(gone, "soon gone");
    await w.button("Attach files").click();
    await w.pick("gone.txt");
    await w.button("Remove gone.txt").waitFor();
    rmSync(gone);
    await w.button("Start goal").click();
    await w.view.getByRole("alert").getByText("gone.txt").waitFor();
    assert.equal(await w.composer.inputValue(), objective);
    await w.inspect("options-and-error");
    await w.button("Remove gone.txt").click();
    await w.button("Start goal").click();
    await w.goalIs("Complete (verified)");

    await w.command("Goalpost: Check Setup");
    await w.card("Setup").getByText("openai/scripted").first().waitFor();
    await w.inspect("setup");
    await w.command("Goalpost: New Session");
    await w.button("How Goalpost works").click();
    await w.page.getByText("Choose who does the work").first().waitFor();
  },

  async "long text fits, what is typed into a card survives a pause and a reload, and a double click answers once"(editor) {
    const { model } = editor;
    const word = "Unbroken".repeat(30);
    const criteria = Array.from({ length: 12 }, (_, i) => ({ id: `c${i}`, title: `${word} ${i}`, check: `cat ${word}.${i}` }));
    const push = (remote: string) => ({ name: "bash", arguments: { command: `${"true\n".repeat(30)}git push ${remote}` } });
    await model.load({
      steps: [call("goal_criteria", { criteria }, `${word}\n\n\`${word}\``), { calls: [push("first"), push("second")] }],
      loop: [forever],
    });
    const w = await editor.open(editor.project());
    await w.send(`/goal Print $(date) ${word}\n${"A line of the objective.\n".repeat(350)}`);
    await w.card("Approve the criteria").waitFor();
    await w.inspect("long-approval");
    await w.button("Edit").click();
    await w.view.getByLabel("Criterion 1", { exact: true }).fill("My own words");
    await w.command("Goalpost: Show Goals");
    await w.page.locator(".quick-input-list").getByText(/Print \$.?\(date\)/).waitFor();
    await w.page.keyboard.press("Escape");

    await w.button("Pause").click();
    await w.button("Resume").click();
    await w.card("Approve the criteria").waitFor();
    await w.reload();
    await w.card("Approve the criteria").getByText("My own words edited").waitFor();
    await w.button("Approve edited criteria").click();
    const permission = w.card("Permission");
    await permission.getByText("git push first").last().waitFor();
    await w.inspect("long-permission");
    await w.button("Allow once").click();
    await permission.getByText("git push second").last().waitFor();
    await w.button("Allow once").dispatchEvent("click", { detail: 2 });
    await w.button("Refuse").click();
    await w.view.getByRole("img", { name: "Refused" }).waitFor();
    await w.button(/My own words/).waitFor();
    await w.goal.getByTitle("Goal details").click();
    await w.inspect("long-details");
  },

  async "a goal is set, rewritten, edited, unblocked and paused by keyboard alone"(editor) {
    const { model } = editor;
    const flagged = call("goal_criteria", {
      criteria: [
        { id: "parses", title: "cart.js parses", check: "node --check cart.js" },
        { id: "lint", title: "The style is kept", check: "no-such-linter cart.js" },
        { id: "docs", title: "The comments are clear", check: "" },
      ],
    });
    await model.load({
      steps: [
        flagged,
        ...propose,
        { text: "BLOCKED: Should half a cent round up or down?" },
        { text: "Up it is.", hold: "answered" },
      ],
      loop: [forever],
    });
    const w = await editor.open(editor.project());
    const { keyboard } = w.page;
    await w.sees("What should be true?");
    await keyboard.press("Control+Shift+Alt+G");
    await w.view.locator('#composer[aria-label="Objective"]:focus').waitFor();
    await keyboard.type("Totals are right.");
    await keyboard.press("Shift+Enter");
    await keyboard.type("Keep the API.");
    await keyboard.press("Enter");
    await w.sees("⚠ can't run");
    await w.sees("⚠ already passes");
    await w.inspect("approval-flags");

    const press = async (name: string, key?: string): Promise<void> => {
      await w.tabTo(w.button(name), key);
      await keyboard.press("Enter");
    };
    await w.composer.focus();
    await press("Ask for a rewrite");
    await w.view.locator(".card textarea:focus").waitFor();
    await keyboard.type("Use the tests that exist.");
    await keyboard.press("Enter");
    await w.sees("Each line counts once per unit");
    await press("Edit");
    await w.inspect("approval-edit");
    await w.view.getByLabel("Criterion 1", { exact: true }).fill("Quantities count");
    await press("Approve edited criteria", "Tab");

    await w.card("Question").getByText("Should half a cent round up or down?").waitFor();
    await w.goalIs("Blocked");
    await w.inspect("blocked");
    await w.composer.focus();
    await w.tabTo(w.view.getByLabel("Your answer"));
    await keyboard.type("Round up.");
    await keyboard.press("Enter");
    await model.held("answered");
    const told = (await model.requests()).map(({ raw }) => raw).join();
    for (const words of ["Totals are right.\\nKeep the API.", "Use the tests that exist.", "Round up."])
      assert.ok(told.includes(words), words);
    await w.button(/Quantities count/).waitFor();

    await keyboard.press("Control+Alt+P");
    await w.goal.getByText(/^Paus(ing|ed)$/).first().waitFor();
    await model.release("answered");
    await w.goalIs("Paused");
    await press("Resume");
    await model.held("never");
    await w.tabTo(w.composer, "Tab");
    await keyboard.press("Escape");
    await w.goalIs("Paused");
  },
};
