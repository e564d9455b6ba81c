import assert from "node:assert/strict";
import { test } from "node:test";
import { excerpt, fixObjective, linesOf } from "../src/excerpt";

const range = (from: number, line: number, character: number) => ({ start: { line: from }, end: { line, character } });

test("a selection is named by its lines, without one that it only reaches the start of", () => {
  assert.deepEqual([range(3, 3, 0), range(3, 4, 0), range(3, 4, 1)].map(linesOf), ["line 4", "line 4", "lines 4-5"]);
  assert.deepEqual(excerpt("src/cart.js", "line 4", "x"), { name: "cart.js (line 4)", text: "From src/cart.js, line 4:\n\nx" });
});

test("an objective names each problem and who reported it, and is never too long", () => {
  const problem = { range: range(3, 3, 9), message: "Cannot find\nname 'x'.", source: "ts", code: { value: 2304 } };
  assert.deepEqual(fixObjective("cart.js", [problem, { range: problem.range, message: "Odd." }]).split("\n").slice(1), [
    "- line 4: Cannot find name 'x'. (ts 2304)",
    "- line 4: Odd.",
  ]);
  assert.ok(fixObjective("cart.js", Array.from({ length: 99 }, () => ({ ...problem, message: "x".repeat(9999) }))).length < 10_000);
});
