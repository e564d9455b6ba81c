import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call } from "./model";
import { cart, mendCents, mendQuantity, objective, propose, readCart } from "./shop";

export const shipFlows: Flows = {
  async "a complete goal is read, committed without the user's file, and pushed"(editor) {
    const project = editor.project();
    const git = (...words: string[]): string =>
      execFileSync("git", words, { cwd: project, env: { PATH: process.env.PATH }, encoding: "utf8" }).trim();
    editor.commit(project);
    git("config", "user.name", "Ada");
    git("config", "user.email", "ada@example.com");
    git("init", "--quiet", "--bare", "../origin.git");
    git("remote", "add", "origin", "../origin.git");
    writeFileSync(join(project, "mine.txt"), "mine\n");
    const reason = "Lines count once per unit, and discounts are rounded.\n\nFinding: a negative quantity is accepted. Ask @ada.";
    const report = call("goal_report", { status: "complete", reason });
    await editor.model.load({ steps: [...propose, readCart, mendQuantity, mendCents, report] });
    const w = await editor.open(project);
    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await w.goalIs("Complete (verified)");
    await w.button("Show the report").click();
    await w.card("Report").getByText("a negative quantity").waitFor();
    await w.card("Report").getByRole("button", { name: "Details" }).waitFor();
    await w.inspect("ship-report");
    await w.send("/diff");
    await w.view.locator(".card .added").getByText("line.quantity").waitFor();

    await w.button("Commit").click();
    await w.card("Committed 1 file").waitFor();
    assert.equal(git("status", "--short"), "?? mine.txt");
    await w.button("Pull request…").click();
    await w.page.getByRole("button", { name: "Commit and Push" }).click();
    await w.card("Pushed to origin").getByText("Copy the report").waitFor();
    await w.inspect("ship-pushed");
    assert.equal(git("-C", "../origin.git", "log", "--all", "-1", "--format=%s"), objective.slice(0, -1));
  },

  async "Review drops a file that is edited back"(editor) {
    const project = editor.project();
    const before = cart(project);
    await editor.model.load({ steps: [...propose, readCart, mendQuantity, mendCents, { text: "Mended." }] });
    const w = await editor.open(project);
    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await w.goalIs("Complete (verified)");
    writeFileSync(join(project, "cart.js"), `${before}// mine\n`);
    await w.sees(/1 file changed since/);
    await w.command("Focus on Review View");
    await w.row("Goal's changes").waitFor();
    writeFileSync(join(project, "cart.js"), before);
    await w.row("Goal's changes").waitFor({ state: "detached" });
  },
};
