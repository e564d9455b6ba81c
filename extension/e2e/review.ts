import assert from "node:assert/strict";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call, ruling } from "./model";
import { cart, forever, mendCents, mendQuantity, objective, propose, readCart } from "./shop";

export const reviewFlows: Flows = {
  async "a proposed rewind, a problem with the criteria and a changed expectation are each put to the user"(editor) {
    const { model } = editor;
    const project = editor.project();
    const circle = call("bash", { command: "cat rates.json" });
    await model.load({
      steps: [
        ...propose,
        call("write", { path: "wrong.js", content: "// a dead end\n" }),
        circle,
        circle,
        circle,
        { ...circle, hold: "circling" },
      ],
      loop: [circle],
      rules: [ruling("turn.rewind", { answer: "rewind", next: "It keeps looking for rates.json, which this project does not have." })],
    });
    const w = await editor.open(project);
    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await w.sees(/repeating itself/);
    await model.release("circling");
    await w.card("Rewind this turn?").waitFor();
    await w.inspect("proposed-rewind");

    await model.load({
      steps: [
        { text: "CRITERIA PROBLEM: 15% off 999 is 849.15, not 849." },
        readCart,
        mendQuantity, // the old tests are replayed only once the criteria pass
        call("edit", { path: "discount.test.js", old: "849)", new: "849.15)" }),
        { text: "I corrected the test." },
        readCart,
        { text: "The test was wrong, so the change stays." },
      ],
      loop: [forever],
    });
    await w.button("Rewind files").click();
    await w.card("A problem with the criteria").waitFor();
    assert.equal(existsSync(join(project, "wrong.js")), false);
    await w.inspect("criteria-problem");

    await w.button("Keep going").click();
    await w.card("The old tests do not hold").getByText("849.15").last().waitFor();
    await w.inspect("changed-expectation");
    await w.button("Allow the change").click();
    await w.goalIs("Complete (verified)");
  },

  async "failures are diagnostics, unverified files have badges, and a rewind is previewed and undone"(editor) {
    const { model } = editor;
    const project = editor.project();
    const original = cart(project);
    await model.load({
      steps: [
        readCart,
        ...propose,
        mendQuantity,
        call("write", { path: "tax.js", content: "export const rate = 20;\n" }),
        { text: "Half done.", hold: "edited" },
      ],
      loop: [forever],
    });
    symlinkSync(project, `${project}-link`); // the server reports real paths, which the editor does not know
    const w = await editor.open(`${project}-link`);
    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await model.held("edited");

    await w.page.locator(".activitybar").getByRole("tab", { name: /^Explorer/ }).click();
    const badge = w.row("cart.js").locator('[aria-label*="Unverified"]');
    await badge.waitFor();
    await model.release("edited");
    await badge.waitFor({ state: "detached" });
    await w.page.locator('[id="status.problems"]').click();
    await w.page.locator(".markers-panel").getByText("discount.test.js").first().waitFor();
    await w.status.click();
    await w.view.locator(".goal button:focus", { hasText: "Pause" }).waitFor();
    await model.held("never");
    await w.button("Stop").click();
    await w.goalIs("Paused");

    writeFileSync(join(project, "mine.js"), "// the user's own\n");
    await w.page.getByRole("button", { name: "Review Section" }).click();
    await w.row("Goal's changes").waitFor();
    await w.row("cart.js").click();
    await w.page.locator(".monaco-diff-editor .editor.original .view-line", { hasText: "sum + line.price," }).waitFor();
    await w.page.locator(".monaco-diff-editor .editor.modified .view-line", { hasText: "line.quantity" }).waitFor();

    await w.command("Goalpost: Rewind…");
    await w.pick("1. ");
    const preview = w.card("Rewind to checkpoint 1");
    await preview.getByRole("button", { name: "tax.js" }).waitFor();
    await preview.getByRole("checkbox", { name: "Rewind mine.js too" }).waitFor();
    await w.inspect("rewind");
    assert.notEqual(cart(project), original, "a preview changes nothing");
    await w.button("Rewind both").click();
    await preview.waitFor({ state: "detached" });
    await w.view.getByText("Half done.").first().waitFor({ state: "detached" });
    assert.equal(cart(project), original);
    assert.deepEqual([existsSync(join(project, "tax.js")), existsSync(join(project, "mine.js"))], [false, true]);

    await w.send("/rewind undo");
    await w.button("Undo rewind").click();
    await w.sees("Half done.");
    await w.until(() => cart(project).includes("line.quantity"), "the edit to come back");
  },

  async "unsaved text is safe from an edit and from a rewind"(editor) {
    const { model } = editor;
    const project = editor.project();
    await model.load({ steps: [readCart, mendQuantity, { text: "One of two." }, mendCents, { text: "It was refused.", hold: "refused" }] });
    symlinkSync(project, `${project}-link`);
    const w = await editor.open(`${project}-link`);
    await w.send("Mend the quantities.");
    await w.sees("One of two.");
    await w.idle();
    const onDisk = cart(project);

    await w.button(/^Edit cart.js/).click();
    await w.button("Open cart.js").click();
    await w.page.locator(".editor-instance .view-line").first().click();
    await w.page.keyboard.insertText(" precious");
    await w.page.locator(".tab.dirty").waitFor();
    await w.send("Now the cents.");
    assert.match((await model.held("refused")).lastResult, /unsaved/i);
    await model.release("refused");
    await w.idle();

    await w.send("/rewind 1");
    await w.card("Rewind to checkpoint 1").getByText(/cart.js: .*unsaved/i).waitFor();
    await w.button("Files only").click();
    await w.card("Warning").getByText("cart.js was left alone").waitFor();
    assert.equal(cart(project), onDisk);
    await w.page.locator(".editor-instance .view-line", { hasText: "precious" }).waitFor();
  },

  async "a background run is listed, attached, applied, undone and removed"(editor) {
    const project = editor.project();
    editor.commit(project);
    const original = cart(project);
    await editor.model.load({ steps: [readCart, ...propose, mendQuantity, mendCents, { text: "Both are mended." }] });
    const w = await editor.open(project);
    const act = async (name: string): Promise<void> => {
      await w.row("Cart totals").hover();
      await w.row("Cart totals").getByRole("button", { name }).click();
    };

    await w.send(`/goal --bg ${objective}`);
    await w.row(/needs input/).waitFor();
    await act("Attach to Background Run");
    await w.card("Approve the criteria").waitFor();
    await w.inspect("background");
    await w.button("Approve").click();
    await w.goalIs("Complete (verified)");
    await w.statusIs("goal 2/2 · iteration 1 · Complete (verified) · background");
    assert.equal(cart(project), original);

    writeFileSync(join(project, "cart.js"), original.replaceAll(/return .*/g, "return 0;"));
    await act("Apply Background Run");
    await w.card("The run conflicts with your files").getByRole("button", { name: "cart.js" }).click();
    await w.page.getByRole("tab", { name: /cart.js \(Run ↔ Yours\)/ }).waitFor();
    await w.inspect("conflict");
    writeFileSync(join(project, "cart.js"), original);
    await w.row("Cart totals").hover();
    await w.row("Cart totals").getByRole("button", { name: "Apply Background Run" }).dblclick();
    await w.card("Applied 1 file").getByRole("button", { name: "cart.js" }).click();
    await w.page.locator(`.editor-instance .monaco-editor[data-uri$="${project}/cart.js"]`).waitFor();
    await w.inspect("applied");
    assert.match(cart(project), /Math.round/);
    await w.row(/applied/).waitFor();
    await w.button("Undo…").click();
    await w.card("Rewind to checkpoint 1").getByRole("button", { name: "cart.js" }).waitFor();
    await w.button("Rewind both").click();
    await w.card("Rewind to checkpoint 1").waitFor({ state: "detached" });
    assert.equal(cart(project), original);
    await w.row(/applied/).waitFor({ state: "detached" }); // VS Code forgets which row was clicked while it draws them again
    await act("Remove Background Run");
    await w.page.getByRole("dialog").filter({ hasText: "will be lost" }).getByRole("button", { name: "Cancel" }).click();
    writeFileSync(join(project, "mine.txt"), "The checkout has moved on.\n");
    await act("Apply Background Run");
    await w.card("Applied 1 file").getByText("Verified on the merged files").waitFor();
    await w.inspect("merged");
    await w.row(/applied/).waitFor();
    await act("Remove Background Run");
    await w.page.getByRole("button", { name: "Background Runs Section" }).waitFor({ state: "detached" });
  },
};
