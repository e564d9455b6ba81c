import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { startServer, type Listener, type Server } from "../src/server";

/** The server is started as `PROGRAM serve`, so with Node as the program, a script named "serve" stands in for it. */
function serve(t: TestContext, script: string, listener: Partial<Listener> = {}, program = process.execPath): Promise<Server> {
  const root = mkdtempSync(join(tmpdir(), "goalpost-"));
  t.after(() => rmSync(root, { recursive: true }));
  const reply = "const reply = (m) => process.stdout.write(`Content-Length: ${JSON.stringify(m).length}\\r\\n\\r\\n${JSON.stringify(m)}`);";
  writeFileSync(join(root, "serve"), reply + script);
  return startServer({ program, root, env: {}, options: {} }, { notified() {}, logged() {}, crashed: assert.fail, ...listener });
}

const greets = 'process.stdin.once("data", () => reply({ jsonrpc: "2.0", id: 0, result: {} }));';

test("a missing program is named", (t) => assert.rejects(serve(t, "", {}, "no-such-goalpost"), /Cannot run no-such-goalpost/));

test("a server that dies at once is quoted", (t) =>
  assert.rejects(serve(t, 'console.error("no home folder"); process.exit(3);'), /exit code 3. no home folder/));

test("a refused handshake gives the server's own words", (t) =>
  assert.rejects(
    serve(t, 'process.stdin.once("data", () => reply({ jsonrpc: "2.0", id: 0, error: { code: -32803, message: "bad config.toml" } }));'),
    /bad config.toml/,
  ));

test("a crash fails the request under way and is reported once", async (t) => {
  const crashes: string[] = [];
  const dies = 'process.stdin.on("data", (data) => String(data).includes("goal/get") && process.exit(2));';
  const server = await serve(t, greets + dies, { crashed: (cause) => crashes.push(cause) });
  await assert.rejects(server.request("goal/get", {}), /stopped before it answered/);
  await server.stop();
  assert.deepEqual(crashes, ["The server ended with exit code 2."]);
});

test("stopping is not a crash", async (t) => {
  const server = await serve(t, greets);
  await server.stop();
  await assert.rejects(server.request("goal/get", {}), /stopped before it answered/);
});
