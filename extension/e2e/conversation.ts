import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call, ruling, type Step } from "./model";
import { readCart } from "./shop";

const explanation = `## How a total is made

1. \`subtotal\` adds the lines, in [cart.js](cart.js#L4).
2. \`discounted\` takes off a **percentage**.

\`\`\`js
const cents = total([{ price: 250, quantity: 3 }], 15);
\`\`\`

| Function | Rounds |
|---|---|
| subtotal | no |
`;

const hostile =
  `<script>document.title = "taken"</script><img src="x" onerror="document.title = 'taken'"> ` +
  "[run](command:workbench.action.terminal.new)";

export const conversationFlows: Flows = {
  async "a conversation streams, completes, asks, forks and is found again"(editor) {
    const { model } = editor;
    const project = editor.project();
    await model.load({
      steps: [
        readCart,
        { text: explanation, stall: "streaming" },
        call("question", { question: "Which remote should it go to?" }),
        { ...call("bash", { command: "git push origin main" }), hold: "reading" },
        { status: 429, error: "slow down", headers: { "retry-after": "50" } },
      ],
      rules: [ruling("task.frame", { answer: "new_task", next: "Explain the cart", quotes: ["Never change the tests"] })],
    });
    const w = await editor.open(project);
    const option = (name: string | RegExp) => w.view.getByRole("option", { name });

    await w.composer.fill("/");
    await option(/^\/checkpoints/).waitFor();
    await w.inspect("completion");
    await w.composer.fill("Never change the tests. Explain @car");
    await option("cart.js").waitFor();
    await w.composer.press("Tab");
    assert.equal(await w.composer.inputValue(), "Never change the tests. Explain @cart.js ");
    await w.composer.press("Enter");

    await w.view.getByRole("heading", { name: "How a total is made" }).waitFor();
    await w.button("Stop").waitFor();
    await model.release("streaming");
    await w.idle();
    assert.equal(await w.view.getByRole("table").count(), 1);
    assert.equal(await w.view.locator(".markdown ol").evaluate((list: HTMLOListElement) => list.start), 1);
    await w.button(/^Read cart.js/).click();
    await w.sees("export function subtotal");
    await w.button("Task frame").click();
    await w.card("Task frame").getByText("Never change the tests").waitFor();
    await w.inspect("conversation");
    await w.button("Task frame").click();
    await w.button("cart.js").click();
    await w.page.getByText("Ln 4, Col 1").waitFor();

    await w.send("Publish it.");
    await w.card("Question").getByLabel("Your answer").fill("origin");
    await w.button("Answer").click();
    await w.send("/help");
    await w.card("Goalpost").waitFor();
    await model.release("reading");
    await w.card("Permission").getByText("git push origin main").first().waitFor();
    await w.until(
      () => w.card("Permission").evaluate((card) => card.getBoundingClientRect().top >= 0),
      "the prompt to come into sight above a long reply",
    );
    await w.inspect("permission");
    await w.card("Permission").getByRole("button").last().click();
    await w.view.getByRole("img", { name: "Refused" }).waitFor();
    await w.idle();

    await w.send("!touch made-by-hand");
    await w.until(() => existsSync(join(project, "made-by-hand")), "the shell command");
    await w.idle();
    await w.send("Go on.");
    await w.sees(/\(until /);
    await w.inspect("waiting");
    await w.composer.press("Escape");
    await w.idle();

    await w.composer.fill("/fra");
    await option(/^\/frame/).waitFor();
    await w.composer.press("Enter");
    await w.composer.press("Enter");
    await w.card("Goalpost").getByText("Never change the tests").waitFor();
    await w.inspect("reply");

    await w.command("Goalpost: Fork Session");
    await w.card("Goalpost").getByText("Never change the tests").waitFor({ state: "detached" });
    await w.send("/model openai/other");
    await w.button("Model: other").waitFor();
    await w.send("!echo only-in-the-fork");
    await w.button(/only-in-the-fork/).waitFor();
    await w.command("Goalpost: New Session");
    await w.sees("What should be true?");
    await w.button("Model: scripted").waitFor();
    await w.command("Goalpost: Show Sessions");
    await w.page.getByRole("option", { name: /Never change the tests/ }).nth(1).click();
    await w.sees("How a total is made");
    assert.equal(await w.view.getByText("only-in-the-fork").count(), 0);
  },

  async "an answer whose question is lost in a reload comes back in the composer, and a draft stays with its session"(editor) {
    const question = (text: string): Step => call("question", { question: text });
    await editor.model.load({ steps: [question("Which remote?"), question("Which branch?")] });
    const w = await editor.open(editor.project());
    await w.send("Publish it.");
    await w.card("Question").waitFor();
    await w.send("origin");
    await w.card("Question").getByText("Which branch?").waitFor();
    await w.view.getByLabel("Your answer").fill("The one for the release");
    await w.reload();
    await w.until(async () => (await w.composer.inputValue()) !== "", "the answer to come back");
    assert.equal(await w.composer.inputValue(), "The one for the release");

    await w.command("Goalpost: New Session");
    await w.sees("What should be true?");
    await w.reload();
    await w.sees("What should be true?");
    await w.composer.fill("");
    await w.reload();
    await w.sees("Publish it.");
  },

  async "HTML, scripts and command: links stay text"(editor) {
    await editor.model.load({
      steps: [
        call("goal_criteria", { criteria: [{ id: "a", title: hostile, check: "cat page.html" }] }),
        call("write", { path: "other.html", content: hostile }, `${hostile} ![pixel](http://127.0.0.1:1/pixel.png)`),
        call("bash", { command: "cat other.html" }),
        { text: `BLOCKED: ${hostile}`, hold: "hidden" },
      ],
    });
    const w = await editor.open(editor.project());
    await w.send(`/goal ${hostile}`);
    await w.button("Approve").click();
    await w.button(/^Run cat other.html/).click();
    await w.view.locator(".step .output", { hasText: hostile }).waitFor();

    // With the view out of sight, the question comes as a notification.
    await w.page.locator(".activitybar").getByRole("tab", { name: /^Explorer/ }).click();
    await w.row("cart.js").waitFor();
    await editor.model.release("hidden");
    const toast = w.toast("Goalpost needs you");
    await toast.getByText("<script>").waitFor();
    assert.equal(await toast.locator(".notification-list-item-message a").count(), 0);
    await toast.getByRole("button", { name: "Show", exact: true }).click();

    await w.card("Question").getByText(hostile).waitFor();
    await w.view.getByRole("article", { name: "Agent" }).getByText(hostile).first().waitFor();
    assert.equal(await w.view.locator('#app :is(script, img, iframe, [onerror], a:not([href^="http"]))').count(), 0);
    const title = await w.composer.evaluate(() => {
      document.body.append(Object.assign(document.createElement("script"), { text: 'document.title = "taken"' }));
      return document.title;
    });
    assert.equal(title, "Goalpost", "the policy stops a script that did get into the page");
  },
};
