// All flows share one code-server, so they are one test file. Each test has a project and a window of its own.
import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { attachFlows } from "./attach";
import { controlFlows } from "./control";
import { conversationFlows } from "./conversation";
import { Editor } from "./editor";
import { goalFlows } from "./goal";
import { modelFlows } from "./models";
import { measureFlows } from "./measure";
import { proofFlows } from "./proof";
import { reviewFlows } from "./review";
import { shipFlows } from "./ship";
import { workspaceFlows } from "./workspace";

const parts = {
  goal: goalFlows,
  proof: proofFlows,
  models: modelFlows,
  measure: measureFlows,
  conversation: conversationFlows,
  attach: attachFlows,
  control: controlFlows,
  review: reviewFlows,
  ship: shipFlows,
  workspace: workspaceFlows,
};

// A test is named "part: flow", so a pattern can pick a part or a single flow.
const only = new RegExp(process.env.GOALPOST_ONLY ?? "");
const chosen = Object.entries(parts)
  .flatMap(([part, flows]) => Object.entries(flows).map(([name, flow]) => ({ name: `${part}: ${name}`, flow })))
  .filter(({ name }) => only.test(name));
assert.ok(chosen.length, `no test's name matches ${only}`);

describe("VS Code", () => {
  const editor = new Editor();
  before(() => editor.start());
  after(() => editor.stop());

  for (const { name, flow } of chosen) {
    test(name, async () => {
      editor.setUser();
      editor.setMachine();
      try {
        await flow(editor);
      } catch (error) {
        await editor.closeWindows(name);
        throw error;
      }
      await editor.closeWindows();
    });
  }
});
