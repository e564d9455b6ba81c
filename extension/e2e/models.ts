import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call } from "./model";
import { cart, forever, mendCents, mendQuantity, objective, propose } from "./shop";
import type { Window } from "./window";

const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const nothingChosen = { "goalpost.model": undefined, "goalpost.baseUrl": undefined };

/** Saves the whole window, for a state that is outside the view. */
async function shoot({ page }: Window, state: string): Promise<void> {
  const folder = process.env.GOALPOST_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${state}.window.png`) });
}

export const modelFlows: Flows = {
  async "with no key, one of VS Code's models is allowed, stopped, runs out of quota and then verifies a goal"(editor) {
    const { model } = editor;
    const project = editor.project();
    writeFileSync(join(project, "receipt.png"), Buffer.from(png, "base64"));
    editor.setMachine(nothingChosen);
    await model.load({
      steps: [
        call("read", { path: "receipt.png" }),
        propose[0]!,
        { ...call("write", { path: "late.txt", content: "x" }, "I am about to write."), stall: "writing" },
        { status: 402, error: "You have used all of this month's requests." },
        mendQuantity,
        mendCents,
        { text: "Totals now count quantities and round to whole cents." },
      ],
      loop: [forever],
      rules: [{ match: "Reply with OK.", steps: [{ text: "OK" }] }],
    });
    const w = await editor.open(project);
    const first = w.card("Who does the work?").getByRole("button").first();
    assert.match(await first.innerText(), /^VS Code's models/);
    await w.inspect("first-run-models");

    const consent = w.page.locator(".monaco-dialog-box");
    await first.click();
    await w.page.locator(".quick-input-list").getByText("Able", { exact: true }).waitFor();
    assert.equal(await w.page.getByText("Toolless").count(), 0);
    await shoot(w, "editor-models");
    await w.pick("Able");
    await consent.getByRole("button", { name: "Cancel" }).click();
    await w.sees("has not let Goalpost use this model");
    await w.inspect("no-consent");
    await first.click();
    await w.pick("Able");
    await consent.waitFor();
    await shoot(w, "consent");
    await consent.getByRole("button", { name: "Allow" }).click();
    await w.button(/^Model: .*able/).waitFor();

    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await w.sees("I am about");
    await w.button("Stop").first().click();
    await w.goalIs("Paused");
    await model.release("writing"); // before 1.127, VS Code does not tell the provider to stop
    await w.button("Resume").click();
    await w.sees(/quota is used up.*this month's requests/);
    await w.inspect("quota");
    await w.button("Resume").click();
    await w.goalIs("Complete (verified)");
    await w.inspect("editor-model-verified");
    assert.equal(existsSync(join(project, "late.txt")), false, "the reply that was stopped had no effect");
    assert.match(cart(project), /Math\.round/);
    const sent = (await model.requests()).map(({ raw }) => raw).join();
    assert.ok(sent.includes(png), "the model got the image");
    assert.ok(sent.includes("Question criteria.review"), "the model was the judge too");
  },

  async "set-up keeps a failed address, hints at /v1, and asks again for a key that is refused"(editor) {
    const { model } = editor;
    editor.setMachine(nothingChosen);
    const greeting = { text: "Hello.", thinking: "**Greeting**\n\nThe user says hello." };
    await model.load({ keyless: false, steps: [greeting] });
    const w = await editor.open(editor.project());
    const message = w.page.locator(".quick-input-message");
    await w.button(/^Local or other server/).click();
    await w.input("Server address", `${model.url}/[Retry](command:goalpost.forgetKeys)`);
    await w.input("API key", "a wrong key");
    await message.getByText("Retry").first().waitFor();
    assert.equal(await message.locator("a").count(), 0, "a server's error stays text");
    await w.input("Server address", model.url);
    await w.input("API key", "a wrong key");
    await message.getByText(`try ${model.url}/v1`).waitFor();
    assert.equal(await w.page.locator(".quick-input-box input").inputValue(), model.url);
    await shoot(w, "missing-v1");
    await w.input("Server address", `${model.url}/v1`);
    await w.input("API key", "a wrong key");
    await w.pick("openai/scripted"); // like OpenRouter, this server lists its models for anyone
    await message.getByText("HTTP 401").waitFor();
    assert.doesNotMatch(await message.innerText(), /API_KEY/);
    assert.deepEqual(editor.machineSettings(), {});
    await shoot(w, "wrong-key");
    await w.input("API key", await model.key());
    await w.pick("openai/scripted");
    await w.button("Model: scripted").waitFor();

    await w.send("Hello");
    await w.sees("Hello.");
    await w.view.getByRole("article", { name: "Thinking" }).getByText("Greeting").waitFor();
    await w.inspect("thinking");
  },
};
