// Times the extension in real VS Code and prints Markdown tables. Its arguments name the parts to run; the default is all.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Editor, required } from "../e2e/editor";
import { basics } from "./basics";
import { parts } from "./features";
import { Stopwatch, type Times } from "./stopwatch";

/** The sample that a share of the others are below. */
function millis(samples: number[], share: number): string {
  return `${samples.toSorted((a, b) => a - b)[Math.round(share * (samples.length - 1))]!.toFixed(0)} ms`;
}

function printTable(header: string[], rows: (string | number)[][]): void {
  const line = (cells: (string | number)[]): string => `| ${cells.join(" | ")} |`;
  console.log([line(header), `${"|---".repeat(header.length)}|`, ...rows.map(line), ""].join("\n"));
}

async function timeBasics(editor: Editor): Promise<void> {
  editor.setMachine();
  const figures = await basics(editor);
  await editor.closeWindows();
  printTable(
    ["", "Median", "95th percentile", "Slowest", "Samples", "Target"],
    figures.map(({ name, samples, targetMs }) => [
      name,
      ...[0.5, 0.95, 1].map((share) => millis(samples, share)),
      samples.length,
      targetMs ? `under ${targetMs} ms` : "",
    ]),
  );
}

async function timePart(editor: Editor, { name, unit, usual, measure }: (typeof parts)[number]): Promise<void> {
  const builder = required("GOALPOST_FEATURES", "the program built from internal/dev/bench/features");
  execFileSync(builder, ["-goalpost", editor.program, "-only", name, "-fixtures", editor.scratch], { stdio: "inherit" });
  const sizes = [usual, 10 * usual];
  const columns: Times[] = [];
  for (const size of sizes) {
    const fixture = join(editor.scratch, `${name}-${size}`);
    const [project, server] = [join(fixture, "project"), join(fixture, "server")];
    const variables = `GOALPOST_HOME="$(realpath '${fixture}/home')" GOALPOST_JUDGE_MODEL=off`;
    writeFileSync(server, `#!/bin/sh\n${variables} exec '${editor.program}' "$@"\n`, { mode: 0o755 });
    editor.setMachine({ "goalpost.serverPath": server });
    const w = await editor.open(project);
    await w.goalIs("Complete (verified)");
    const watch = new Stopwatch(w);
    await measure({ editor, w, watch, project, size });
    await editor.closeWindows();
    columns.push(watch.times);
  }
  const features = [...columns[0]!.keys()];
  printTable(
    ["", ...sizes.map((size) => `${size} ${unit}`)],
    features.map((feature) => [feature, ...columns.map((times) => millis(times.get(feature)!, 0.5))]),
  );
}

async function main(names: string[]): Promise<void> {
  const known = ["basics", ...parts.map(({ name }) => name)];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no part ${unknown}: there are ${known.join(", ")}.`);
  const wanted = names.length ? names : known;
  const editor = new Editor();
  try {
    await editor.start();
    editor.setUser();
    if (wanted.includes("basics")) await timeBasics(editor);
    for (const part of parts) if (wanted.includes(part.name)) await timePart(editor, part);
  } catch (error) {
    await editor.closeWindows("bench");
    throw error;
  } finally {
    await editor.stop();
  }
}

void main(process.argv.slice(2));
