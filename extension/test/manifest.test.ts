import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const manifest = JSON.parse(readFileSync("package.json", "utf8")) as {
  icon: string;
  engines: { vscode: string };
  devDependencies: Record<string, string>;
  contributes: { commands: { title: string }[] };
};
const readme = readFileSync("extension/README.md", "utf8");

test("the code is checked against the oldest VS Code that the package asks for", () => {
  assert.equal(`^${manifest.devDependencies["@types/vscode"]?.slice(1)}.0`, manifest.engines.vscode);
});

test("the icon is a square PNG that is large enough for the marketplace", () => {
  const icon = readFileSync(manifest.icon);
  assert.deepEqual([icon.toString("latin1", 1, 4), icon.readUInt32BE(16), icon.readUInt32BE(20)], ["PNG", 256, 256]);
});

test("the README links only to its own headings and to the web, since the package has no other page", () => {
  const headings = [...readme.matchAll(/^#+ (.*)/gm)].map(([, title = ""]) => `#${title.toLowerCase().replaceAll(" ", "-")}`);
  const links = [...readme.matchAll(/\]\((.*?)\)/g)].map(([, target = ""]) => target);
  assert.ok(links.length > 0);
  assert.deepEqual(links.filter((link) => !link.startsWith("https://") && !headings.includes(link)), []);
});

test("every command that the README names is in the palette", () => {
  const named = [...readme.matchAll(/\*\*Goalpost: (.*?)\*\*/g)].map(([, title]) => title);
  assert.ok(named.length > 0);
  assert.deepEqual(named.filter((name) => !manifest.contributes.commands.some(({ title }) => title === name)), []);
});
