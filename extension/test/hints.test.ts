import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { counterparts, forEditor, rewordAll } from "../src/hints";

/**
 * Left out are other clients, other programs' flags, words for the worker or the log, and the flags of slash commands, which
 * are typed in the editor too.
 */
const unseen = /_test\.go$|^internal\/(ui|dev|guard|worker|proof\/suite|text\/(describe|slash))\/|^server\/(editor|log|cmd)/;

/** Returns the sentences in the server's source. Literals that are joined with + count as one. */
function sentences(): string[] {
  return ["internal", "server"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((path) => `${folder}/${String(path)}`))
    .filter((path) => path.endsWith(".go") && !unseen.test(path))
    .map((path) => readFileSync(path, "utf8").replace(/"\s*\+\s*"/g, ""))
    .flatMap((source) => [...source.matchAll(/\/\/.*|'(?:[^'\\]|\\.)+'|`([^`]*)`|"((?:[^"\\\n]|\\.)*)"/g)])
    .map(([, raw, quoted]) => raw ?? quoted?.replaceAll('\\"', '"') ?? "")
    .filter((text) => /([a-z]+,? ){3}/.test(text) && text.split(" ").length > 4);
}

/** A check's own variables and the flags of git and /goal are the same in every interface. So is having no home folder at all. */
const ofTerminal =
  /goalpost [a-z]|(?<!\bgit [^`]*|\/goal \w+)\s--(?!git)[a-z]|GOALPOST_(?!GOAL_DIR|PROJECT_ROOT|HOME nor)\w|_API_KEY|_BASE_URL/;

test("no sentence of the server's sends the editor's user to a flag, a variable or a terminal", () => {
  const naming = sentences().filter((text) => ofTerminal.test(text));
  assert.ok(naming.length > 10, "the sentences were found");
  assert.deepEqual(naming.map(forEditor).filter((text) => ofTerminal.test(text)), [], "give each a phrase in hints.ts");
});

test("every command that a hint names is in the palette", () => {
  const { contributes } = JSON.parse(readFileSync("package.json", "utf8")) as { contributes: { commands: { title: string }[] } };
  const titles = contributes.commands.map(({ title }) => title);
  assert.deepEqual(Object.values(counterparts).filter((title) => !titles.includes(title)), []);
});

test("only the server's own words are changed", () => {
  const theirs = "Run `goalpost trust`.";
  const ours = "Run “Goalpost: Trust Project Configuration”.";
  const message = (text: string) => ({
    goal: { objective: theirs, nextStep: text, unchecked: [text], reason: { code: "user", text } },
    pending: { kind: "permission", text: theirs, detail: theirs, proposal: { files: { notes: theirs } } },
    items: [{ kind: "notice", text }, { kind: "user", text: theirs }, { kind: "assistant", text: theirs }],
    markdown: `${text}\n\`\`\`\`text\n${theirs}\n\`\`\`\n${theirs}\n\`\`\`\`\n${text}`,
  });
  assert.deepEqual(rewordAll(message(theirs)), message(ours));
});

test("a patch, a quotation and a report's indented output stay as they are", () => {
  for (const text of ["diff --git a/a b/a\n+`goalpost trust`", "> `goalpost trust`", "  ```text\n  `goalpost trust`\n  ```"]) {
    assert.equal(forEditor(text), text);
  }
});
