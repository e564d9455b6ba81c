import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call } from "./model";
import { cart, mendQuantity, objective, readCart } from "./shop";

const regressionTest = `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "./cart.js";

test("two of a kind", () => assert.equal(total([{ price: 100, quantity: 2 }]), 200, "two at 100 should cost 200"));
`;

export const proofFlows: Flows = {
  async "a drafted test is shown failing and stays, and a suite that cannot run leaves the goal partly verified"(editor) {
    const project = editor.project();
    const proposal = call("goal_criteria", {
      criteria: [{ id: "two", title: "Two of a kind cost double", check: "node --test two.test.js" }],
      files: { "two.test.js": regressionTest },
      suite: ["no-such-runner"],
    });
    await editor.model.load({ steps: [readCart, proposal, mendQuantity, { text: "Mended." }] });
    const w = await editor.open(project);
    await w.button("Set a goal").click();
    await w.composer.fill(objective);
    await w.button("Show the options").click();
    await w.view.getByLabel("Checks").fill("node --test subtotal.test.js");
    await w.view.getByLabel("Draft criteria for what these leave out").check();
    await w.inspect("draft-option");
    await w.button("Start goal").click();

    const card = w.card("Approve the criteria");
    for (const text of [
      /^two.test.js:5: .*two at 100 should cost 200/,
      "node --test subtotal.test.js",
      "New test, which stays",
      "no-such-runner",
    ]) {
      await card.getByText(text).first().waitFor();
    }
    await w.inspect("approval-test");
    await w.button("Edit").click();
    await w.view.getByLabel("Criterion 1", { exact: true }).fill("My own words");
    await w.inspect("approval-test-edit");
    await w.button("Approve edited criteria").click();

    const unchecked = "Not checked: `no-such-runner`";
    await w.goalIs("Complete (partly verified)");
    await w.goal.getByText(unchecked.replaceAll("`", "")).waitFor();
    await w.toast(unchecked).locator(".codicon-warning").waitFor();
    await w.inspect("partly-verified");
    assert.equal(readFileSync(join(project, "two.test.js"), "utf8"), regressionTest);
    await w.command("Goalpost: Show Goals");
    await w.page.locator(".quick-input-list").getByText(unchecked).waitFor();
  },

  async "a goal whose review gave no answer says that it was not reviewed"(editor) {
    const rules = [{ match: "Question diff.review:", steps: [{ text: "junk" }] }];
    await editor.model.load({ steps: [readCart, mendQuantity, { text: "Mended." }], rules });
    const w = await editor.open(editor.project());
    await w.send('/goal Count the quantity --check "node --test subtotal.test.js"');
    await w.goalIs("Complete (verified)");
    await w.goal.getByText("Not reviewed: the judge gave no usable answer").waitFor();
    await w.inspect("not-reviewed");
  },

  async "a notification that is out of date says so, and opens no other goal's changes"(editor) {
    await editor.model.load({ steps: [readCart, mendQuantity, { text: "Mended." }, { text: "BLOCKED: Up or down?" }] });
    const w = await editor.open(editor.project());
    await w.send('/goal Count the quantity --check "node --test subtotal.test.js"');
    await w.goalIs("Complete (verified)");
    await w.send('/goal Round the cents --check "node --test"');
    await w.card("Question").waitFor();
    await w.command("Notifications: Show Notifications");
    await w.page.locator(".notifications-center").getByRole("button", { name: "Review changes" }).click();
    await w.card("Warning").getByText("This notification is out of date: “Complete (verified): Count the quantity”").waitFor();
    assert.equal(await w.page.locator(".multiDiffEditor").count(), 0);
    await w.inspect("old-notification");
  },

  async "changes are checked against a branch, and a check that is cancelled is ended"(editor) {
    const project = editor.project();
    const suite = (test: string): void =>
      writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module", scripts: { test } }));
    suite("node --test");
    editor.commit(project);
    writeFileSync(join(project, "cart.js"), cart(project).replace("sum + line.price,", "sum + line.price * line.quantity,"));
    const w = await editor.open(project);
    const check = async (base: string): Promise<void> => {
      await w.command("Goalpost: Check Changes Against a Branch");
      await w.input("Check changes against a branch", base);
    };
    await check("no-such-branch");
    await w.toast("no-such-branch").locator(".codicon-error").waitFor();
    await check("");
    await w.page.locator(".editor-instance .view-line", { hasText: /#\sNothing\sbroke/ }).waitFor();
    await w.inspect("check");

    const listener = createServer().listen(0, "127.0.0.1").unref();
    await once(listener, "listening");
    const connected = once(listener, "connection") as Promise<[Socket]>;
    suite(`node -e "net.connect(${(listener.address() as AddressInfo).port}, '127.0.0.1')"`);
    await check("main");
    const [socket] = await connected;
    socket.on("error", () => {}).resume();
    await w.toast("Checking the changes against main").getByRole("button", { name: "Cancel" }).click();
    await w.until(() => socket.closed, "the suite to be ended");
    listener.close();
  },
};
