// Times the extension in real VS Code. It prints figures and asserts none.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ToView } from "../src/messages";
import { Editor } from "./editor";
import type { Step } from "./model";
import { forever, objective, propose } from "./shop";
import type { Window } from "./window";

const events = 5000;

function report(name: string, samples: number[]): void {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (share: number): string => sorted[Math.floor(share * (sorted.length - 1))]!.toFixed(0);
  console.log(`${name}: median ${at(0.5)} ms, 95th percentile ${at(0.95)} ms, worst ${at(1)} ms (${sorted.length} samples)`);
}

/** VS Code's own figure: loading the code and running activate(). */
async function activation(w: Window): Promise<number> {
  await w.command("Developer: Show Running Extensions");
  const text = await w.page.locator(".runtime-extensions-editor .extension", { hasText: "Goalpost" }).locator(".activation-time").innerText();
  await w.command("View: Close All Editors");
  return Number(/(\d+)ms/.exec(text)?.[1]);
}

/** From the time that the server stamps on a change, before it stores it, to the end of the frame that shows it. */
async function stateChanges(editor: Editor, w: Window): Promise<number[]> {
  await editor.model.load({ steps: [...propose], loop: [forever] });
  await w.send(`/goal ${objective}`);
  await w.button("Approve").click();
  await w.goalIs("Working");
  const samples = await w.composer.evaluateHandle(() => {
    const samples: number[] = [];
    let status = "active";
    window.addEventListener("message", ({ data }: MessageEvent<ToView>) => {
      const goal = data.type === "update" && data.state.goal;
      if (!goal || goal.status === status) return;
      status = goal.status;
      requestAnimationFrame(() => setTimeout(() => samples.push(Date.now() - Date.parse(goal.updatedAt))));
    });
    return samples;
  });
  for (let round = 0; round < 15; round++) {
    await w.button("Stop").click();
    await w.goalIs("Paused");
    await w.button("Resume").click();
    await w.goalIs("Working");
  }
  await w.button("Clear goal").click();
  return samples.jsonValue();
}

/** Has the agent make a session of Markdown replies and tool steps. */
async function makeLongSession(editor: Editor, w: Window, project: string): Promise<void> {
  const [turns, replies, calls] = [5, 50, events / 250 - 1];
  for (let i = 0; i < calls; i++) writeFileSync(join(project, `${i}.txt`), `${i}\n`);
  // A window this large keeps compaction from taking steps of the script.
  writeFileSync(join(editor.env.HOME, ".goalpost/config.toml"), '[models."openai/scripted"]\ncontext_window = 10000000\n');
  const step = (n: number): Step => ({
    text: `Step **${n}** looks at \`cart.js\`:\n\n- the subtotal\n- the discount\n\n\`\`\`js\ntotal(lines, ${n});\n\`\`\``,
    calls: Array.from({ length: calls }, (_, i) => ({ name: "read", arguments: { path: `${i}.txt`, limit: n + 1 } })),
  });
  await w.command("Goalpost: New Session");
  for (let turn = 1; turn <= turns; turn++) {
    await editor.model.load({ steps: Array.from({ length: replies }, (_, n) => step(n)), loop: [{ text: `End of part ${turn}.` }] });
    await w.send(`The long session, part ${turn}`);
    await w.sees(`End of part ${turn}.`);
    await w.idle();
  }
}

/** From the key press in the session list to the end of the frame that shows the session, with a new server each time. */
async function opening(w: Window): Promise<number> {
  await w.command("Goalpost: New Session");
  await w.command("Goalpost: Restart Server");
  await w.command("Goalpost: Show Sessions");
  await w.page.getByRole("option", { name: /The long session/ }).waitFor();
  const drawn = await w.composer.evaluateHandle(() => ({
    time: new Promise<number>((resolve) =>
      window.addEventListener("message", ({ data }: MessageEvent<ToView>) => {
        if (data.type === "update" && data.splice?.items.length) requestAnimationFrame(() => setTimeout(() => resolve(Date.now())));
      }),
    ),
  }));
  const start = Date.now();
  await w.page.keyboard.press("Enter");
  return (await drawn.evaluate(({ time }) => time)) - start;
}

/** The time between frames while scrolling from the end to the start, with every page fetched on the way. */
async function scrolling(w: Window): Promise<number[]> {
  return w.view.getByRole("main").evaluate(async (main) => {
    const gaps: number[] = [];
    for (let last = performance.now(); main.scrollTop > 0 || main.querySelector(".earlier"); ) {
      main.scrollTop -= 150;
      const now = await new Promise(requestAnimationFrame);
      gaps.push(now - last);
      last = now;
    }
    return gaps;
  });
}

async function repeat(times: number, measure: () => Promise<number>): Promise<number[]> {
  const samples: number[] = [];
  while (samples.length < times) samples.push(await measure());
  return samples;
}

async function main(editor: Editor): Promise<void> {
  await editor.start();
  editor.setUser();
  editor.setMachine();
  const project = editor.project();
  const w = await editor.open(project);
  report("activation", await repeat(5, () => w.reload().then(() => activation(w))));
  report("state change to drawn", await stateChanges(editor, w));
  await makeLongSession(editor, w, project);
  report(`opening a session of ${events} events`, await repeat(5, () => opening(w)));
  report("frames while scrolling through it", await scrolling(w));
  console.log(`entries on the page at the end: ${await w.view.locator(".entry").count()}`);
}

const editor = new Editor();
void main(editor).finally(() => editor.stop());
