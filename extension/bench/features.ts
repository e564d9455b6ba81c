// What could grow with the goals, the session or the project. internal/dev/bench/features builds the fixtures.
import { execFileSync } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { Editor } from "../e2e/editor";
import { forever } from "../e2e/shop";
import type { Window } from "../e2e/window";
import type { Sight, Stopwatch } from "./stopwatch";

/** A window on one fixture. */
export interface Scene {
  editor: Editor;
  w: Window;
  watch: Stopwatch;
  project: string;
  size: number;
}

export const parts = [
  { name: "goals", unit: "goals", usual: 1000, measure: manyGoals },
  { name: "session", unit: "MB of session", usual: 5, measure: largeSession },
  { name: "tree", unit: "files", usual: 1500, measure: largeTree },
];

const rounds = 3;

/** The start of the objective that the fixtures' real goals have. */
const realGoal = "Do the work";

const inView = (selector: string, text: string): Sight => ({ in: "view", selector, text });
const status = (text: string): Sight => inView(".goal .label", text);
const listed = (text: string): Sight => ({ in: "editor", selector: ".quick-input-list .monaco-list-row", text });
const inTree = (text: string): Sight => ({ in: "editor", selector: ".sidebar .monaco-list-row", text });

async function timeCommand({ w, watch }: Scene, feature: string, title: string, result: Sight): Promise<void> {
  await w.offer(title);
  await watch.time(feature, () => w.pick(title), result);
}

async function emptyView(w: Window): Promise<void> {
  await w.titleButton("New Session").click();
  await w.sees("What should be true?");
}

const toggleReview = (w: Window): Promise<void> => w.page.getByRole("button", { name: "Review Section" }).click();

/** It is timed once, since the editor shows the old rows at once the next time. */
function timeReview({ w, watch }: Scene, row: string): Promise<void> {
  return watch.time("first opening of Review, with the checkpoints", () => toggleReview(w), inTree(row));
}

async function manyGoals(scene: Scene): Promise<void> {
  const { w, watch } = scene;
  for (let round = 0; round < rounds; round++) {
    for (const list of ["Goals", "Sessions"]) {
      await emptyView(w);
      await timeCommand(scene, `Show ${list}`, `Goalpost: Show ${list}`, listed("Do task"));
      await watch.time(`searching ${list.toLowerCase()} for the oldest`, () => w.page.keyboard.insertText(realGoal), listed(realGoal));
      await watch.time("opening one from the list", () => w.pick(realGoal), status("Complete"));
    }
  }
  await steerGoals(scene);
}

async function largeSession(scene: Scene): Promise<void> {
  const { editor, w, watch } = scene;
  await timeReview(scene, "Iteration");
  await toggleReview(w);
  for (let round = 0; round < rounds; round++) {
    await emptyView(w);
    await w.command("Goalpost: Restart Server");
    await w.titleButton("Show Sessions…").click();
    await watch.time("reopening it in a new server", () => w.pick(realGoal), inView(".entry", "Report"));
    await timeCommand(scene, "Rewind…, to its list of checkpoints", "Goalpost: Rewind…", listed("Iteration"));
    await w.page.keyboard.press("Escape");

    await editor.model.load({ loop: [{ text: `Answer ${round}.` }] });
    await w.composer.fill("Is it done?");
    await watch.time("a message, to its answer", () => w.composer.press("Enter"), inView("article.entry", `Answer ${round}.`));
    await w.idle();
    await w.send("/rewind 2");
    await watch.time("rewinding the conversation", () => w.button("Conversation only").click(), {
      ...inView(".entry", `Answer ${round}.`),
      gone: true,
    });
    await w.send("/rewind undo");
    await watch.time("undoing that", () => w.button("Undo rewind").click(), inView(".entry", `Answer ${round}.`));
  }
}

async function largeTree(scene: Scene): Promise<void> {
  for (let round = 0; round < rounds; round++) {
    await verify(scene);
    await rewind(scene);
    await scene.watch.time("`@`, to its list of files", () => scene.w.composer.fill("@note"), inView("[role=option]", "note.txt"));
    await scene.w.composer.fill("");
  }
  await review(scene);
  await applyRun(scene);
  await steerGoals(scene);
}

async function review(scene: Scene): Promise<void> {
  const { w, watch } = scene;
  const code = (editor: string): Sight => ({ in: "editor", selector: `${editor} .editor.modified .view-line`, text: "// " });
  await timeReview(scene, ".go");
  for (let round = 0; round < rounds; round++) {
    const row = w.page.getByRole("treeitem").filter({ hasText: ".go" }).nth(round);
    await watch.time("opening a file's diff", () => row.click(), code(".monaco-diff-editor"));
    await w.command("View: Close All Editors");
  }
  await toggleReview(w);
  await watch.time("first opening of the diff of all changed files", () => w.button("Show the changes").click(), code(".multiDiffEditor"));
  await w.command("View: Close All Editors");
}

async function verify({ w, watch, project }: Scene): Promise<void> {
  const stale = inView(".goal .line", "changed since");
  await w.goal.getByText("Review the changes and the report.").waitFor();
  await watch.time("a change on disk, to its showing as unverified", () => appendFileSync(join(project, "note.txt"), "more\n"), stale);
  await watch.time("verify", () => w.button("Verify now").click(), { ...stale, gone: true });
  await w.idle();
}

async function rewind(scene: Scene): Promise<void> {
  const { w, watch } = scene;
  const card = inView(".card", "Revert");
  await timeCommand(scene, "Rewind…, to its list of checkpoints", "Goalpost: Rewind…", listed("Iteration"));
  await watch.time("a rewind's preview", () => w.pick("Iteration"), card);
  await watch.time("rewinding the files", () => w.button("Files only").click(), { ...card, gone: true });
  await w.send("/rewind undo");
  await w.button("Undo rewind").waitFor();
  await watch.time("undoing that", () => w.button("Undo rewind").click(), { ...card, gone: true });
}

/** It is timed once, since each run is a copy of the project. */
async function applyRun({ editor, w, watch, project, size }: Scene): Promise<void> {
  execFileSync("sh", ["-c", "git checkout -q . && git clean -fq"], { cwd: project, env: editor.env });
  const run = w.row("complete ·");
  await run.hover();
  const apply = run.getByRole("button", { name: "Apply Background Run" });
  await watch.time("applying a background run", () => apply.click(), inView(".card", `Applied ${size / 100 + 1} files`));
}

async function steerGoals({ editor, w, watch }: Scene): Promise<void> {
  await editor.model.load({ loop: [forever] });
  for (let round = 0; round < rounds; round++) {
    await emptyView(w);
    await w.button("Set a goal").click();
    await w.composer.fill("Write never.cfg.");
    await w.button("Show the options").click();
    await w.view.getByLabel("Checks").fill("test -f never.cfg");
    await watch.time(
      "starting a goal, to its first iteration",
      () => w.button("Start goal").click(),
      inView(".goal .heading", "iteration 1"),
    );
    await w.goalIs("Working");
    await watch.time("pause, with a run of the check", () => w.button("Pause").click(), status("Paused"));
    await watch.time("resume", () => w.button("Resume").click(), status("Working"));
    await w.button("Clear goal").click();
    const confirm = w.dialog("is not finished").getByRole("button", { name: "Clear" });
    await watch.time("clear", () => confirm.click(), { ...status(""), gone: true });
  }
}
