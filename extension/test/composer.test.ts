import assert from "node:assert/strict";
import { test } from "node:test";
import { bestMatches } from "../src/fuzzy";
import { cardKey, emptyDraft } from "../src/messages";
import type { Prompt } from "../src/protocol.gen";
import { mayStartGoal, outOfGoalMode, spellsOutGoal } from "../src/slash";
import { rescueWords } from "../src/webview/draft";
import { preselected, suggestCommands, suggestFiles, wordAt } from "../src/webview/suggest";

const commands = [
  { name: "goal pause", description: "" },
  { name: "goal", arguments: "[objective]", description: "" },
  { name: "fork", description: "" },
];

test("/goal with an objective is a goal, with a control is not, and with a control and more may be", () => {
  const goals = ["/goal mend it", "/goal\nmend it", "/goal -- pause", "/goal paused jobs resume"];
  const unsure = ["/Goal pause the clock", "/goal pause please"];
  const texts = [...goals, ...unsure, "/goal pause", "/goal edit Mend it", "/goal", "/goalie x", "see /goal x"];
  const known = [...commands, { name: "goal edit", description: "" }];
  assert.deepEqual(texts.filter((text) => spellsOutGoal(text, known)), goals);
  assert.deepEqual(texts.filter((text) => mayStartGoal(text, known)), [...goals, ...unsure]);
});

test("the word at the caret is a command at the start, or a file after @", () => {
  assert.deepEqual(wordAt("/goal pa", 8), { kind: "command", start: 0, query: "goal pa" });
  assert.deepEqual(wordAt("/goal mend @src/c now", 17), { kind: "file", start: 11, query: "src/c" });
  for (const text of ["me@example.com", "and/or", "/goal a\nb"]) assert.equal(wordAt(text, text.length), undefined);
});

test("the command that is typed out comes first", () => {
  assert.deepEqual(suggestCommands(commands, "goal").map(({ insert }) => insert), ["/goal ", "/goal pause"]);
});

test("files are ranked by their own name, in any letter case", () => {
  const paths = ["cart/index.js", "create_chart.js", "src/my cart.js", "src/Cart.js", "README.md"];
  const matches = bestMatches(paths, "CART");
  assert.deepEqual(matches, ["src/Cart.js", "src/my cart.js", "cart/index.js", "create_chart.js"]);
  assert.deepEqual(suggestFiles(matches.slice(0, 2)).map(({ insert }) => insert), ["@src/Cart.js ", '@"src/my cart.js" ']);
});

test("Enter takes a command's suggestion unasked, but not a file's", () => {
  const texts = ["/fo", "/goal ", "Add a @test", "@"];
  assert.deepEqual(texts.map((text) => preselected(text, wordAt(text, text.length)!)), [0, -1, -1, -1]);
});

test("Esc leaves goal mode with the words kept, however it was entered", () => {
  assert.deepEqual(outOfGoalMode({ ...emptyDraft, goalMode: true, text: "Mend it" }, commands), { goalMode: false });
  assert.deepEqual(outOfGoalMode({ ...emptyDraft, text: "/goal Mend it" }, commands), { goalMode: false, text: "Mend it" });
  assert.equal(outOfGoalMode({ ...emptyDraft, text: "Mend it" }, commands), undefined);
});

test("words on a card that has gone move to the composer, once", () => {
  const cards = { "s gone": { text: "Round up" }, "s open": { text: "Not yet" }, "other gone": { text: "Elsewhere" } };
  const draft = rescueWords({ ...emptyDraft, text: "Also", cards }, "s", ["s open"]);
  assert.deepEqual([draft.text, Object.keys(draft.cards!)], ["Also\n\nRound up", ["s open", "other gone"]]);
  assert.equal(rescueWords(draft, "s", ["s open"]), draft);
});

test("an edit waits for its proposal to come back, and becomes words if another comes", () => {
  const proposal = (title: string) => ({ criteria: [{ id: "a", title, check: "true" }] });
  const key = (title: string): string => cardKey("s", { proposal: proposal(title) } as Prompt);
  const draft = { ...emptyDraft, cards: { [key("Old")]: { edited: proposal("Mine") } } };
  assert.equal(rescueWords(draft, "s", ["s question"]), draft);
  const { text, cards } = rescueWords(draft, "s", [key("New")]);
  assert.deepEqual([text, cards], ["My edits to the earlier criteria:\n- Drop: Old: true\n- Add: Mine: true", {}]);
});
