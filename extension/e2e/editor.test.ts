// All flows share one code-server, so they are one test file. Each test has a project and a window of its own.
import { after, before, describe, test } from "node:test";
import { conversationFlows } from "./conversation";
import { Editor } from "./editor";
import { goalFlows } from "./goal";
import { proofFlows } from "./proof";
import { reviewFlows } from "./review";
import { workspaceFlows } from "./workspace";

describe("VS Code", () => {
  const editor = new Editor();
  before(() => editor.start());
  after(() => editor.stop());

  for (const [name, flow] of Object.entries({ ...goalFlows, ...proofFlows, ...conversationFlows, ...reviewFlows, ...workspaceFlows })) {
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
