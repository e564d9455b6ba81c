import assert from "node:assert/strict";
import { test } from "node:test";
import { emptyDraft } from "../src/messages";
import { NewsWatch } from "../src/news";
import { Project, type Folder } from "../src/project";
import type { Goal, Prompt, Status } from "../src/protocol.gen";
import type { Listener } from "../src/server";
import { commitGoal, openPullRequest } from "../src/ship";
import { statusOf } from "../src/status";
import { goal, item, session } from "./fixtures";

type Answers = Record<string, (params: never) => unknown>;

/** A project on servers that answer from a table. */
async function started(overrides: Answers = {}, folder?: Folder) {
  const user = { agrees: false, asked: [] as string[] };
  const listeners: Listener[] = [];
  const calls: [string, unknown][] = [];
  const answers: Answers = {
    "project/doctor": () => ({ worker: "m", root: "/shop" }),
    "session/open": ({ sessionId }: { sessionId?: string }) => (sessionId ? session({ id: sessionId }) : null),
    "session/history": () => ({ items: [], before: 0 }),
    "session/close": () => ({}),
    "session/commands": () => [{ name: "goal pause" }, { name: "frame" }],
    "session/send": () => ({ sessionId: "s" }),
    "goal/start": () => goal(),
    "goal/clear": () => null,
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
    confirm: (question) => (user.asked.push(question), Promise.resolve(user.agrees)),
    upload: (path) => ({ path }),
  }, folder);
  await project.restart();
  await settled();
  const called = (name: string): unknown[] => calls.filter(([method]) => method === name).map(([, params]) => params);
  return { project, listeners, calls, called, user };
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

/** Answers that hold a session for each goal, by the session's id. The first is the latest. */
function holding(goals: Record<string, Goal | null>): Answers {
  const open = ({ sessionId: id = Object.keys(goals)[0]! }: { sessionId?: string }) => session({ id }, goals[id]);
  return { "session/open": open };
}

const paused = goal({ status: "paused", phase: undefined, label: "Paused", holdsWork: true, reason: { code: "restart", text: "Lost." } });
const complete = goal({ id: "old", status: "complete", phase: undefined, label: "Complete (verified)" });

test("a goal that is lost with the server stays in the status bar while an earlier one is read, and is announced", async () => {
  const goals = { s: goal(), earlier: complete };
  const { project, listeners } = await started(holding(goals));
  await project.show({ sessionId: "earlier" });
  const news = new NewsWatch();
  news.read(project);
  goals.s = paused;
  listeners[0]!.crashed("Killed.");
  await settled();
  assert.deepEqual([project.shown?.id, statusOf(project)?.line], ["earlier", "goal · iteration 1 · Paused"]);
  assert.deepEqual(news.read(project).map(({ text }) => text), ["Goal paused: Lost."]);

  for (const crash of [1, 2]) {
    listeners[crash]!.crashed("Killed.");
    await settled();
  }
  assert.equal(statusOf(project)?.line, "goal · Server stopped");
});

test("a new session leaves a paused goal in the status bar, but not a complete one", async () => {
  for (const [left, line] of [[paused, "goal · iteration 1 · Paused"], [complete, undefined]] as const) {
    const { project } = await started(holding({ s: left }));
    await project.show();
    assert.equal(statusOf(project)?.line, line);
  }
});

test("the project's unfinished goal is in the status bar from the start, though a later chat is shown", async () => {
  const { project } = await started({ ...holding({ chat: null, s: paused }), "goal/get": () => paused });
  assert.deepEqual([project.shown?.id, project.watched?.id], ["chat", "s"]);
});

test("the status bar says when a chat waits for a permission, and when a complete goal no longer holds", async () => {
  const asking = await started({ "session/open": () => session({ prompts: [{ kind: "permission" } as Prompt] }) });
  assert.deepEqual([statusOf(asking.project)?.line, statusOf(asking.project)?.needsUser], ["Waiting for you", true]);
  const outdated = await started(holding({ s: { ...complete, outdated: "One criterion fails." } }));
  assert.equal(statusOf(outdated.project)?.icon, "error");
});

test("a goal that holds work is replaced or cleared only if the user agrees", async () => {
  const { project, called, user } = await started(holding({ s: paused }));
  const draft = { ...emptyDraft, goalMode: true, text: "Another" };
  assert.equal(await project.send(draft), "declined");
  await project.clearGoal(paused);
  assert.deepEqual([called("goal/start"), called("goal/clear"), user.asked.length], [[], [], 2]);

  await project.send({ ...draft, options: { background: true } });
  await project.clearGoal(complete);
  assert.equal(user.asked.length, 2, "neither loses work");
  assert.deepEqual(called("goal/clear"), [{ id: complete.id }], "whatever has taken its place meanwhile is left alone");
  user.agrees = true;
  assert.equal(await project.send(draft), "done");
});

test("a commit and a pull request name the goal that the user was asked about, and wait for a yes", async () => {
  const { project, called } = await started({ "goal/commit": () => ({}), "goal/pullRequest": () => ({}) });
  for (const agrees of [false, true]) {
    for (const ship of [commitGoal, openPullRequest]) {
      await ship(project, paused, { confirm: () => Promise.resolve(agrees), withProgress: (work) => work });
    }
  }
  for (const method of ["goal/commit", "goal/pullRequest"]) assert.deepEqual(called(method), [{ id: paused.id, unfinished: true }]);
});

test("the server's question about a command is put to the user, and the command is sent again only on a yes", async () => {
  const send = ({ confirmed }: { confirmed?: boolean }) => ({ sessionId: "s", confirm: confirmed ? undefined : "Clear it?" });
  const { project, called, user } = await started({ "session/send": send });
  assert.equal(await project.send({ ...emptyDraft, text: "/goal clear" }), "declined");
  user.agrees = true;
  assert.equal(await project.send({ ...emptyDraft, text: "/goal clear" }), "done");
  assert.deepEqual(called("session/send").map((params) => "confirmed" in (params as object)), [false, false, true]);
});

test("a goal that goes can be brought back until the session is left", async () => {
  const { project, listeners } = await started(holding({ s: paused, other: null }));
  const becomes = (seq: number, goal: Goal | null): string | undefined => {
    listeners[0]!.notified({ method: "goal/didChange", params: { sessionId: "s", seq, goal } });
    return project.shown?.dropped?.id;
  };
  assert.deepEqual([becomes(1, null), becomes(2, paused), becomes(3, goal({ id: "next" }))], ["g", undefined, "g"]);
  for (const sessionId of ["other", "s"]) await project.show({ sessionId });
  assert.equal(project.shown?.dropped, null);
});

test("a folder of a larger project shows its own last session, and not another folder's", async () => {
  const sessions = holding({ front: paused, back: null });
  const first = await started(sessions, { realPath: "/shop/back" });
  assert.deepEqual([first.project.isPart, first.project.shown, first.project.watched?.id], [true, undefined, "front"]);
  const later = await started(sessions, { realPath: "/shop/back", sessionId: "back" });
  assert.equal(later.project.shown?.id, "back");
});

test("a background run that is no longer shown is closed though it works, so its failures leave the Problems panel", async () => {
  const { project, calls } = await started({
    "session/open": ({ sessionId: id }: { sessionId?: string }) => (id ? session({ id, busy: true }, goal({ background: true })) : null),
  });
  await project.show({ sessionId: "run" });
  await project.show();
  assert.deepEqual(calls.filter(([method]) => method === "session/close"), [["session/close", { sessionId: "run" }]]);
});

test("of two paused goals, the status bar has the one that was opened last", async () => {
  const { project } = await started(holding({ s: paused, fork: paused, earlier: complete }));
  for (const sessionId of ["fork", "earlier"]) await project.show({ sessionId });
  assert.equal(project.watched?.id, "fork");
});

test("a run's goal that was cleared can be brought back, but not once the run is removed", async () => {
  let runs = [{ id: "s" }];
  const { project, listeners } = await started({ ...holding({ s: goal({ background: true }) }), "run/list": () => runs });
  listeners[0]!.notified({ method: "goal/didChange", params: { sessionId: "s", seq: 1, goal: null } });
  await project.poll();
  assert.ok(project.shown?.dropped);
  runs = [];
  await project.poll();
  assert.equal(project.shown.dropped, null);
});
