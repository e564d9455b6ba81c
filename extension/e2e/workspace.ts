import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Editor, Flows } from "./editor";
import { call } from "./model";
import { forever, mendCents, mendQuantity, objective, propose, readCart } from "./shop";

/** Points goalpost.serverPath at a script that notes its process id and becomes the server. Returns the file with the id. */
function recordServer(editor: Editor, project: string): string {
  const script = join(project, "..", "server");
  writeFileSync(script, `#!/bin/sh\necho $$ > "$0.pid"\nexec '${editor.program}' "$@"\n`, { mode: 0o755 });
  editor.setMachine({ "goalpost.serverPath": script });
  return `${script}.pid`;
}

export const workspaceFlows: Flows = {
  async "a crash and a reload pause the goal and keep the draft, and a second window follows along"(editor) {
    const { model } = editor;
    const project = editor.project();
    const pidFile = recordServer(editor, project);
    await model.load({ steps: [...propose, { hold: "crash" }, { hold: "reload" }, { hold: "watched" }], loop: [forever] });
    const w = await editor.open(project);
    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await model.held("crash");
    await w.composer.fill("half a thought");

    process.kill(Number(readFileSync(pidFile, "utf8")), "SIGKILL");
    await w.sees("The server stopped unexpectedly");
    await w.goalIs("Paused");
    await w.inspect("crash");
    await w.button("Resume").click();
    await model.held("reload");

    await w.reload();
    await w.goalIs("Paused");
    await w.status.getByText("Paused").waitFor();
    assert.equal(await w.composer.inputValue(), "half a thought");

    const second = await editor.open(project);
    await second.goalIs("Paused");
    await w.button("Resume").click();
    await model.held("watched");
    await second.goalIs("Working");
    await second.button("Stop").click();
    await w.goalIs("Paused");
  },

  async "a crash under a command is told in both windows, while an earlier goal is read"(editor) {
    const project = editor.project();
    const pidFile = recordServer(editor, project);
    const first = [readCart, ...propose, mendQuantity, mendCents, { text: "Both are mended." }];
    await editor.model.load({ steps: [...first, call("bash", { command: "sleep 600" })] });
    const w = await editor.open(project);
    await w.send(`/goal ${objective}`);
    await w.button("Approve").click();
    await w.goalIs("Complete (verified)");
    const server = Number(readFileSync(pidFile, "utf8"));

    await w.titleButton("New Session").click();
    await w.button("Set a goal").click();
    await w.composer.fill("There is a receipt.");
    await w.button("Show the options").click();
    await w.view.getByLabel("Checks").fill("test -f receipt.js");
    await w.button("Start goal").click();
    const second = await editor.open(project);
    await second.view.getByRole("img", { name: "Running" }).waitFor();
    await w.command("Goalpost: Show Goals");
    await w.pick("Cart totals");
    await w.button("Show the report").click();
    await w.card("Report").waitFor();

    process.kill(server, "SIGKILL");
    await w.toast("Goal paused").waitFor();
    await w.statusIs("goal 0/1 · iteration 1 · Paused");
    await w.goalIs("Complete (verified)");
    await w.inspect("crash-elsewhere");
    await w.button(/^In another session/).click();
    for (const window of [w, second]) {
      await window.view.getByRole("img", { name: "Interrupted" }).waitFor();
      await window.goalIs("Paused");
    }
    await second.inspect("interrupted");
  },

  async "two folders of one repository say that they share goals, and neither replaces the other's"(editor) {
    const project = editor.project();
    const folders = ["front", "back"].map((name) => join(project, name));
    for (const folder of folders) mkdirSync(folder);
    editor.commit(project);
    await editor.model.load({ loop: propose });
    const w = await editor.open(editor.workspace(folders));
    await w.send(`/goal ${objective}`);
    await w.goalIs("Awaiting approval");
    await w.button("Pause").click();
    await w.goalIs("Paused");

    await w.button("Folder: front").click();
    await w.pick("back");
    await w.button(/^In another session: Cart totals/).waitFor();
    await w.sees("in the repository shop, whose folders share their goals");
    await w.inspect("one-repository");
    await w.send("/goal The back end is tidy.");
    await w.goalIs("Awaiting approval");
    await w.command("Goalpost: Show Goals");
    await w.pick("Cart totals");
    await w.goalIs("Paused");
  },

  async "each folder of a workspace has its own goal"(editor) {
    const [front, back] = [editor.project("front"), editor.project("back")];
    await editor.model.load({ steps: [...propose], loop: [{ text: "Hello from the back." }] });
    const w = await editor.open(editor.workspace([front, back]));
    await w.send(`/goal ${objective}`);
    await w.goalIs("Awaiting approval");

    await w.command("Goalpost: New Session");
    await w.button(/^In another session/).waitFor();
    await w.inspect("elsewhere");
    await w.button("Folder: front").click();
    await w.pick("back");
    await w.button("Folder: back").waitFor();
    await w.status.waitFor({ state: "detached" });
    await w.send("!touch here");
    await w.until(() => existsSync(join(back, "here")), "the command to run in the second folder");

    await w.button("Folder: back").click();
    await w.pick("front");
    await w.button(/^In another session/).click();
    await w.card("Approve the criteria").waitFor();
  },

  async "a missing server is explained, and mended by a setting"(editor) {
    editor.setMachine({ "goalpost.serverPath": join(editor.scratch, "no-such-program") });
    const w = await editor.open(editor.project());
    await w.sees(/Cannot run .*no-such-program/);
    await w.inspect("failed");
    editor.setMachine();
    await w.sees("What should be true?");
  },

  async "a broken config.toml is named as the cause of there being no model"(editor) {
    const project = editor.project();
    mkdirSync(join(project, ".goalpost"));
    writeFileSync(join(project, ".goalpost/config.toml"), "[goal\n");
    editor.setMachine({ "goalpost.model": undefined, "goalpost.baseUrl": undefined });
    const w = await editor.open(project);
    await w.card("Who does the work?").getByText("config.toml").waitFor();
    await w.inspect("bad-settings");
  },

  async "with no folder the view offers to open one"(editor) {
    const w = await editor.open();
    await w.button("Open Folder").waitFor();
    await w.inspect("no-folder");
    await w.button("Open Folder").click();
    await w.page.locator(".quick-input-title").getByText("Open Folder").waitFor();
  },

  async "no server runs in an untrusted workspace until it is trusted"(editor) {
    const project = editor.project();
    const pidFile = recordServer(editor, project);
    editor.setUser({ "security.workspace.trust.enabled": true });
    const w = await editor.open(project);
    await w.button("Manage Workspace Trust").waitFor();
    await w.inspect("untrusted");
    await w.button("Manage Workspace Trust").click();
    assert.equal(existsSync(pidFile), false);
    await w.page.getByRole("button", { name: /^Trust(,|$)/ }).click();
    await w.sees("What should be true?");
    assert.equal(existsSync(pidFile), true);
  },
};
