import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call } from "./model";
import { dropFiles, dropTab, pasteImage } from "./transfer";
import type { Window } from "./window";

/** Chooses from the code actions at the caret. VS Code drops the request if the selection has only just changed, so it is repeated. */
async function codeAction(w: Window, title: string): Promise<void> {
  const action = w.page.locator(".action-widget .monaco-list-row", { hasText: title });
  await w.until(async () => {
    await w.page.keyboard.press("Control+.");
    return action.waitFor({ timeout: 1500 }).then(() => true, () => false);
  }, title);
  await w.page.mouse.move(0, 0); // the list ignores the mouse until it has moved
  await action.click();
}

export const attachFlows: Flows = {
  async "a pasted image goes alone, and selections, unsaved text and dropped files go as the user sees them"(editor) {
    const { model } = editor;
    const project = editor.project();
    const outside = join(project, "..", "outside.txt");
    writeFileSync(outside, "Dropped from the desktop.");
    await model.load({ steps: [{ text: "A black square." }, { text: "I have read them." }] });
    const w = await editor.open(project);
    const { keyboard } = w.page;

    await pasteImage(w);
    await w.button("Remove image.png").waitFor();
    await w.composer.press("Enter");
    await w.sees("A black square.");
    assert.match(await model.told(), /data:image\/png;base64/);

    await w.openFile("subtotal.test.js");
    await dropTab(w, "subtotal.test.js");
    await w.button("Remove subtotal.test.js").waitFor();
    await dropFiles(w, [outside]);
    await w.button("Remove outside.txt").waitFor();

    await w.openFile("cart.js");
    await w.line("Amounts").click();
    await keyboard.press("End");
    await keyboard.insertText(" Not yet saved.");
    await keyboard.press("Shift+Home");
    await keyboard.press("Control+Alt+K");
    await w.button("Remove cart.js (line 1)").waitFor();

    await w.line("lines.reduce").click();
    await keyboard.press("Control+L");
    await codeAction(w, "Attach Selection to Goalpost");
    await w.button("Remove cart.js (line 4)").waitFor();

    await w.line("lines.reduce").click({ button: "right" });
    await w.page.getByRole("menuitem", { name: "Attach Selection to Goalpost" }).waitFor();
    await w.page.getByRole("menuitem", { name: "Attach File to Goalpost" }).hover();
    await keyboard.press("Enter");
    await w.button("Remove cart.js").waitFor();

    await w.composer.fill("Add a @test");
    await w.view.getByRole("option", { name: "subtotal.test.js" }).waitFor();
    await w.inspect("attached");
    await w.composer.press("Enter");
    await w.sees("I have read them.");
    const told = await model.told();
    const selection = "From cart.js, line 1:\\n\\n// Amounts are in cents. Not yet saved.";
    const wholeFile = "Not yet saved.\\n\\nexport function";
    for (const words of ["Add a @test", selection, wholeFile, "Dropped from the desktop.", "a line counts once"]) {
      assert.ok(told.includes(words), words);
    }
    await w.command("File: Revert File");
  },

  async "a problem in the editor becomes a goal"(editor) {
    const project = editor.project();
    writeFileSync(join(project, "rates.json"), '{ "tax": 20, }\n');
    const criteria = [{ id: "parses", title: "`rates.json` parses", check: `node -e 'require("./rates.json")' --input-type=commonjs` }];
    await editor.model.load({ steps: [call("goal_criteria", { criteria })] });
    const w = await editor.open(project);
    await w.openFile("rates.json");
    await w.page.locator(".squiggly-error").waitFor();
    await w.line("tax").click();
    await w.page.keyboard.press("End");
    await w.page.keyboard.insertText(" ");
    await w.page.keyboard.press("Control+A");
    await codeAction(w, "Fix with Goalpost");
    await w.dialog("Save rates.json first?").getByRole("button", { name: "Save and Fix" }).click();
    await w.card("Approve the criteria").waitFor();
    await w.inspect("fix");
    assert.match(await editor.model.told(), /reports in rates.json.*line 1: Trailing comma.*From rates.json/);
    assert.equal(readFileSync(join(project, "rates.json"), "utf8"), '{ "tax": 20, } \n');
  },
};
