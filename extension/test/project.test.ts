import assert from "node:assert/strict";
import { test } from "node:test";
import { emptyDraft } from "../src/messages";
import { Project } from "../src/project";
import type { Status } from "../src/protocol.gen";
import type { Listener } from "../src/server";
import { goal, item, session } from "./fixtures";

type Answers = Record<string, (params: never) => unknown>;

/** A project on servers that answer from a table. */
async function started(overrides: Answers = {}) {
  const listeners: Listener[] = [];
  const calls: [string, unknown][] = [];
  const answers: Answers = {
    "project/doctor": () => ({ worker: "m" }),
    "session/open": ({ sessionId }: { sessionId?: string }) => (sessionId ? session({ id: sessionId }) : null),
    "session/history": () => ({ items: [], before: 0 }),
    "session/close": () => ({}),
    "session/commands": () => [{ name: "goal pause" }, { name: "frame" }],
    "session/send": () => ({ sessionId: "s" }),
    "goal/start": () => goal(),
    "goal/get": () => null,
    "run/list": () => [],
    ...overrides,
  };
  const project = new Project("/shop", {
    connect(listener) {
      listeners.push(listener);
      return Promise.resolve({
        request: (method, params) => (
          calls.push([method, params]),
          Promise.resolve().then(() => answers[method]!(params as never) as never)
        ),
        notify() {},
        stop: () => Promise.resolve(),
      });
    },
    changed() {},
    published() {},
    logged() {},
  });
  await project.restart();
  await settled();
  return { project, listeners, calls };
}

/** The fake answers by promises alone, so one turn of the event loop finishes all that is under way. */
const settled = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

test("what streams before the response names its session is kept", async () => {
  const { project, listeners } = await started({
    "session/send": () => {
      listeners[0]!.notified({ method: "session/didStream", params: { sessionId: "s", itemId: "a", text: "early" } });
      return { sessionId: "s" };
    },
    "session/history": () => ({ items: [item("question")], before: 0 }),
  });
  await project.send({ ...emptyDraft, text: "hello" });
  assert.deepEqual(project.shown?.items.map(({ text }) => text), ["question", "early"]);
});

test("in goal mode a command is still a command, and a path is an objective", async () => {
  const { project, calls } = await started();
  for (const text of ["/frame", "/goal pause", "/etc/hosts is parsed"]) await project.send({ ...emptyDraft, goalMode: true, text });
  assert.deepEqual(
    calls.map(([method]) => method).filter((method) => /send|start/.test(method)),
    ["session/send", "session/send", "goal/start"],
  );
});

test("a goal never starts without the limits that were set for it", async () => {
  const { project } = await started();
  const draft = { ...emptyDraft, goalMode: true, text: "/goal Mend it" };
  await assert.rejects(project.send({ ...draft, options: { limits: { maxCostUsd: 1 } } }), /Leave out “\/goal”/);
  await project.send({ ...draft, options: { checks: [""], limits: {}, background: false } });
});

test("a session that is left is closed, unless its goal is working", async () => {
  const { project, calls } = await started({
    "session/open": ({ sessionId: id }: { sessionId?: string }) =>
      id ? session({ id }, goal({ status: id === "busy" ? "active" : "paused" })) : null,
  });
  for (const sessionId of ["idle", "busy", "last"]) await project.show({ sessionId });
  assert.deepEqual(calls.filter(([method]) => method === "session/close"), [["session/close", { sessionId: "idle" }]]);
  assert.deepEqual([project.shown?.id, project.foremost?.id, project.watched?.id], ["last", "last", "busy"]);
});

test("a session that is slow to open does not replace one that was asked for later", async () => {
  const { project } = await started({
    "session/open": async ({ sessionId: id }: { sessionId?: string }) => (id === "slow" && (await settled()), id ? session({ id }) : null),
  });
  await Promise.all([project.show({ sessionId: "slow" }), project.show({ sessionId: "quick" })]);
  assert.equal(project.shown?.id, "quick");
});

test("a crashed server is replaced and shows the same session, until it has crashed three times", async () => {
  const { project, listeners } = await started();
  await project.show({ sessionId: "mine" });
  for (const crash of [0, 1]) {
    listeners[crash]!.crashed("Killed.");
    await settled();
    assert.deepEqual([project.failure, project.shown?.id], [undefined, "mine"]);
  }
  listeners[2]!.crashed("Killed.");
  await assert.rejects(project.request("goal/get", {}), /3 times in a minute. Killed./);
  assert.equal(listeners.length, 3);
});

test("new settings wait for the goal to stop", async () => {
  const { project, listeners } = await started();
  listeners[0]!.notified({ method: "goal/didChange", params: { sessionId: "s", seq: 1, goal: goal() } });
  project.restartWhenIdle();
  await settled();
  assert.equal(listeners.length, 1);
  listeners[0]!.notified({ method: "goal/didChange", params: { sessionId: "s", seq: 2, goal: goal({ status: "paused" }) } });
  await settled();
  assert.equal(listeners.length, 2);
});

test("a damaged latest session is reported, and another can be begun", async () => {
  const { project } = await started({
    "session/open": ({ sessionId }: { sessionId?: string }) => (sessionId ? session() : assert.fail("line 7 is damaged")),
  });
  assert.deepEqual(project.aside, { kind: "warning", text: "line 7 is damaged" });
  await project.send({ ...emptyDraft, text: "hello" });
  assert.equal(project.shown?.id, "s");
});

test("a goal started elsewhere is followed without taking over the view", async () => {
  const { project } = await started({
    "goal/get": () => goal(),
    "session/open": ({ sessionId }: { sessionId?: string }) => (sessionId ? session({}, goal()) : null),
  });
  assert.deepEqual([project.goal?.id, project.shown], ["g", undefined]);
});

test("a report is put away when its goal starts over, and not before", async () => {
  const { project, listeners } = await started();
  await project.show({ sessionId: "s" });
  const change = (sessionId: string, seq: number, status: Status): void =>
    listeners[0]!.notified({ method: "goal/didChange", params: { sessionId, seq, goal: goal({ status }) } });
  change("s", 1, "complete");
  project.setAside({ kind: "report", report: { markdown: "# Complete (verified)", path: "report.md" } });
  change("s", 2, "complete");
  change("other", 1, "paused");
  assert.equal(project.aside?.kind, "report");
  change("s", 3, "active");
  assert.equal(project.aside, undefined);
});
