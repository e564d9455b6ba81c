import assert from "node:assert/strict";
import { test } from "node:test";
import { environmentFor } from "../src/worker";

const hosted = { model: "", agent: "", baseUrl: "" };
const local = { ...hosted, baseUrl: "http://localhost:1/v1" };
const inherited = { PATH: "/bin", OPENAI_API_KEY: "shell key", OPENAI_BASE_URL: "http://shell.example/v1" };

test("with nothing chosen in the editor, the environment decides", () => {
  assert.deepEqual(environmentFor(hosted, new Map(), inherited), inherited);
});

test("a key goes only to the address that it was given for", () => {
  const secrets = new Map([["openai", "hosted key"], ["server http://localhost:2/v1", "other key"]]);
  assert.deepEqual(environmentFor(local, secrets, inherited), { PATH: "/bin", OPENAI_API_KEY: undefined, OPENAI_BASE_URL: local.baseUrl });
  assert.deepEqual(environmentFor(hosted, secrets, inherited), { PATH: "/bin", OPENAI_API_KEY: "hosted key", OPENAI_BASE_URL: undefined });
  secrets.set(`server ${local.baseUrl}`, "local key");
  assert.equal(environmentFor(local, secrets, inherited).OPENAI_API_KEY, "local key");
});
