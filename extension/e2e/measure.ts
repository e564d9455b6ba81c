import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Flows } from "./editor";
import { call, type Step } from "./model";
import { forever } from "./shop";

const reach = (value: number): Step[] => [call("bash", { command: `echo ${value}% > coverage.txt` }), { text: "More tests." }];

export const measureFlows: Flows = {
  async "a proposed measure is approved with another target, and its value is plotted by iteration"(editor) {
    const project = editor.project();
    writeFileSync(join(project, "coverage.txt"), "71%\n");
    const proposal = call("goal_criteria", {
      criteria: [{ id: "coverage", title: "The tests cover the cart", measure: "cat coverage.txt", target: ">= 90" }],
    });
    await editor.model.load({ steps: [proposal, ...[78, 84, 82, 91].flatMap(reach), forever] });
    const w = await editor.open(project);
    await w.button("Set a goal").click();
    await w.composer.fill("Raise the coverage.");
    await w.button("Start goal").click();

    await w.card("Approve the criteria").getByText("71% · Target >= 90").waitFor();
    await w.inspect("approval-measure");
    await w.button("Edit").click();
    await w.view.getByLabel("Target 1").fill(">= 95");
    await w.inspect("approval-measure-edit");
    await w.button("Approve edited criteria").click();

    await w.goal.getByRole("img", { name: "The tests cover the cart, by iteration: 71, 78, 84, 82, 91" }).waitFor();
    await w.goal.getByText("71 → 91% · Target >= 95").waitFor();
    await w.inspect("trend");
  },

  async "a timing is plotted as a share of the old code's under the same load"(editor) {
    const project = editor.project();
    writeFileSync(join(project, "cost.txt"), "1000\n");
    const measure = `echo "$(cat cost.txt).00$(od -An -N2 -tu2 /dev/urandom | tr -d ' ') ms"`;
    const proposal = call("goal_criteria", { criteria: [{ id: "time", title: "It is fast", measure, target: "<= 50%" }] });
    const cut = (value: number): Step[] => [call("bash", { command: `echo ${value} > cost.txt` }), { text: "Faster." }];
    await editor.model.load({ steps: [proposal, ...[800, 600].flatMap(cut), forever] });
    const w = await editor.open(project);
    await w.button("Set a goal").click();
    await w.composer.fill("Make it fast.");
    await w.button("Start goal").click();
    await w.button("Approve").click();

    await w.goal.getByRole("img", { name: "It is fast, by iteration: 100, 80, 60" }).waitFor();
    await w.goal.getByText("100 → 60% of the old code's value · Target <= 50%").waitFor();
    await w.inspect("trend-timing");
  },
};
