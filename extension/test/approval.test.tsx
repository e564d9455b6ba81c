import assert from "node:assert/strict";
import { test } from "node:test";
import { render } from "preact-render-to-string";
import type { Criterion, Proposal } from "../src/protocol.gen";
import { Proposed } from "../src/webview/ApprovalCard";
import { tidy } from "../src/webview/edits";

const proposal: Proposal = {
  criteria: [{ id: "total", title: "The total is right", check: "node --test" }],
  files: { "checks/run.sh": "true", "total.test.js": "assert.equal(total(2, 3), 6)" },
  suite: ["cd api\nnpm test"],
  allowTestChanges: ["tax.test.js"],
};

function shown(baseline: object): string {
  const criteria = [{ ...proposal.criteria[0], baseline: { state: "fail", output: "", seconds: 1, ...baseline } } as Criterion];
  return render(<Proposed proposal={proposal} criteria={criteria} />).replace(/(<[^>]*>)+/g, "|");
}

const failures = [{ path: "total.test.js", line: 4, message: "2 !== 6" }];

test("approval shows the assertions' messages, what each file is, the suite and what the globs allow", () => {
  for (const text of [
    "|total.test.js:4: 2 !== 6|",
    "|Script, kept with the goal|checks/run.sh|",
    "|New test, which stays in the project|total.test.js|assert.equal(total(2, 3), 6)|",
    "|The whole suite is run with|cd api\nnpm test|",
    "change what these tests expect: tax.test.js",
  ]) assert.ok(shown({ failures }).includes(text), text);
});

test("a failure's cause comes before its assertions", () => {
  assert.match(shown({ failures, cause: "timed out after 5 s" }), /\|timed out after 5 s\|Script/);
});

test("an edited proposal keeps its suite and its tests", () => {
  assert.deepEqual(tidy({ ...proposal, suite: [...proposal.suite!, " "] }), proposal);
});
