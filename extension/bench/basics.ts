// The figures that have targets.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Editor } from "../e2e/editor";
import type { Step } from "../e2e/model";
import { forever, objective, propose } from "../e2e/shop";
import type { Window } from "../e2e/window";
import type { ToView } from "../src/messages";
import { Stopwatch } from "./stopwatch";

const events = 5000;

interface Figure {
  name: string;
  samples: number[];
  targetMs?: number;
}

export async function basics(editor: Editor): Promise<Figure[]> {
  const project = editor.project();
  const w = await editor.open(project);
  const [activated, changed] = [await activations(w), await stateChanges(editor, w)];
  await makeLongSession(editor, w, project);
  return [
    { name: "activation, as VS Code reports it", samples: activated, targetMs: 100 },
    { name: "from a state change in the server to its frame", samples: changed, targetMs: 50 },
    { name: `opening a session of ${events} events in a new server`, samples: await openings(w), targetMs: 500 },
    { name: "a frame while scrolling through all of it", samples: await scrolling(w) },
  ];
}

/** VS Code's own figure: loading the code and running activate(). */
async function activations(w: Window): Promise<number[]> {
  const samples: number[] = [];
  while (samples.length < 3) {
    await w.reload();
    await w.command("Developer: Show Running Extensions");
    const text = await w.page
      .locator(".runtime-extensions-editor .extension", { hasText: "Goalpost" })
      .locator(".activation-time")
      .innerText();
    await w.command("View: Close All Editors");
    samples.push(Number(/(\d+)ms/.exec(text)?.[1]));
  }
  return samples;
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
  for (let round = 0; round < 10; round++) {
    await w.button("Stop").click();
    await w.goalIs("Paused");
    await w.button("Resume").click();
    await w.goalIs("Working");
  }
  await w.button("Clear goal").click();
  await w.dialog("is not finished").getByRole("button", { name: "Clear" }).click();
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
  await w.titleButton("New Session").click();
  for (let turn = 1; turn <= turns; turn++) {
    await editor.model.load({ steps: Array.from({ length: replies }, (_, n) => step(n)), loop: [{ text: `End of part ${turn}.` }] });
    await w.send(`The long session, part ${turn}`);
    await w.sees(`End of part ${turn}.`);
    await w.idle();
  }
}

async function openings(w: Window): Promise<number[]> {
  const watch = new Stopwatch(w);
  for (let round = 0; round < 3; round++) {
    await w.titleButton("New Session").click();
    await w.command("Goalpost: Restart Server");
    await w.titleButton("Show Sessions…").click();
    await watch.time("opening", () => w.pick("The long session"), { in: "view", selector: ".entry", text: "End of part" });
  }
  return watch.times.get("opening")!;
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
