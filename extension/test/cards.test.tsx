import assert from "node:assert/strict";
import { test } from "node:test";
import type { JSX } from "preact";
import { render } from "preact-render-to-string";
import type { CardDraft } from "../src/messages";
import type { Criterion, Item, Prompt, Proposal, TestChange, ToolState } from "../src/protocol.gen";
import { ApprovalCard } from "../src/webview/ApprovalCard";
import type { CardDrafting } from "../src/webview/draft";
import { Entry } from "../src/webview/Entry";
import { GoalControl } from "../src/webview/GoalControl";
import { Inline } from "../src/webview/parts";
import { PromptCard } from "../src/webview/PromptCard";
import { Transcript } from "../src/webview/Transcript";
import { goal, item } from "./fixtures";

const typed = (draft: CardDraft = {}): CardDrafting => ({ ...draft, change() {}, discard() {}, submit() {} });
const words = (element: JSX.Element): string => render(element).replace(/(\s*<[^>]*>\s*)+/g, "|");
const prompt = (changes: Partial<Prompt>): Prompt => ({ id: "p", kind: "question", text: "", choices: [], acceptsText: false, ...changes });

test("an edit that is pending shows on the approval, and one that changes nothing does not", () => {
  const spec = (id: string) => ({ id, title: `Title ${id}`, check: `check ${id}` });
  const proposal: Proposal = { criteria: [spec("a"), spec("b")] };
  const criteria = proposal.criteria.map((spec) => ({ ...spec, baseline: { state: "fail" } }) as Criterion);
  const card = (edited: Proposal): string =>
    words(<ApprovalCard prompt={prompt({})} proposal={proposal} criteria={criteria} draft={typed({ edited })} />);
  const shown = card({ criteria: [{ ...spec("a"), check: "mine" }, spec("c")] });
  assert.match(shown, /\|Title a\|edited\|mine\|Title c\|added\|check c\|Title b\|removed\|.*\|Approve edited criteria\|/);
  assert.doesNotMatch(card({ ...proposal, suite: [""] }), /edit/);
});

test("a question is Markdown, and a permission is not", () => {
  const card = (kind: Prompt["kind"]): string =>
    render(<PromptCard prompt={prompt({ kind, text: "**a** `b`" })} goal={null} draft={typed()} />);
  assert.match(card("question"), /<strong>a<\/strong> <code>b<\/code>/);
  assert.match(card("permission"), /\*\*a\*\* `b`/);
  assert.equal(render(<Inline text="__init__ calls `2*3*4`, ``` and `" />), "__init__ calls <code>2*3*4</code>, ``` and `");
});

test("a long diff is cut only where the diff editor can show the rest", () => {
  const detail = `+++ b/a.test.js\n${"+line\n".repeat(40)}+last`;
  const changed = goal({ baselineTree: "t", testChanges: [{ path: "a.test.js" }, { path: "b.test.js" }] as TestChange[] });
  const card = (of: typeof changed | null): string =>
    words(<PromptCard prompt={prompt({ kind: "testChange", detail })} goal={of} draft={typed()} />);
  assert.match(card(changed), /\+line\|32 more lines in the diff editor\|a.test.js\|$/);
  assert.match(card(null), /\+last/);
});

test("a message that waits is marked, and a step that waits or was cut off does not spin", () => {
  const message = (waiting: boolean): string => words(<Entry item={{ ...item("Hello"), kind: "user", waiting }} />);
  assert.deepEqual([message(true), message(false)], ["|Hello|Waiting for the agent|", "|Hello|"]);
  const step = (state: ToolState): Item => ({ ...item(""), kind: "tool", tool: { name: "bash", title: "sleep 60", state } });
  const icons = [<Entry item={step("running")} />, <Entry item={step("running")} held />, <Entry item={step("interrupted")} />];
  assert.deepEqual(icons.map((entry) => /aria-label="(.*?)"/.exec(render(entry))?.[1]), ["Running", "Waiting for you", "Interrupted"]);
});

test("a complete goal that no longer holds says why, and has no tick", () => {
  const control = (outdated?: string): string =>
    render(<GoalControl goal={goal({ status: "complete", phase: undefined, outdated })} frame={undefined} asking={false} edit={typed()} />);
  assert.match(control(), /codicon-pass/);
  assert.doesNotMatch(control("2 criteria fail."), /codicon-pass|goal complete/);
  assert.match(control("2 criteria fail."), /2 criteria fail\./);
});

test("a goal that no longer holds outdates its own report, and not an earlier goal's", () => {
  const items: Item[] = [{ ...item("first"), kind: "report" }, item("Next."), { ...item("second"), kind: "report" }];
  const shown = <Transcript items={items} held={false} outdated hasEarlier={false} promptId={undefined} aside={null}>{null}</Transcript>;
  assert.equal(words(shown), "|Report|Next.|Report|out of date|");
});
