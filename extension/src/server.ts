import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import type { CancellationToken, MessageConnection } from "vscode-jsonrpc/node";
import { forEditor, rewordAll } from "./hints";
import type { ChatParams, ChatRequest, ChatResult, ClientNotifications, LentModel, Notifications, Options, Requests } from "./protocol.gen";
import { causeOf } from "./wording";

/** How to start `goalpost serve` for one folder. */
export interface Launch {
  program: string;
  root: string;
  env: NodeJS.ProcessEnv;
  options: Options;
  lender?: Lender;
}

/** Lets a server use the editor's own models. */
export interface Lender {
  models(): Promise<LentModel[]>;
  /** An error of `onText` means that the server is gone. */
  chat(request: ChatRequest, onText: (text: string) => Promise<void>, cancel: CancellationToken): Promise<ChatResult>;
}

interface Position {
  line: number;
  character: number;
}

/** The part of LSP's PublishDiagnosticsParams that the server fills in. */
export interface Published {
  uri: string;
  diagnostics: { range: { start: Position; end: Position }; message: string; severity?: number; source?: string }[];
}

interface Incoming extends Notifications {
  "textDocument/publishDiagnostics": Published;
  "window/showMessage": { message: string };
}

/** A notification from the server. */
export type Notice = { [M in keyof Incoming]: { method: M; params: Incoming[M] } }[keyof Incoming];

export interface Listener {
  notified(notice: Notice): void;
  logged(line: string): void;
  /** Called if the process ends by itself after it has started. */
  crashed(cause: string): void;
}

export type Call = <M extends keyof Requests>(
  method: M,
  params: Requests[M]["params"],
  cancel?: CancellationToken,
) => Promise<Requests[M]["result"]>;

/** A running server. */
export interface Server {
  request: Call;
  notify<M extends keyof ClientNotifications>(method: M, params: ClientNotifications[M]): void;
  /** Returns once the process has ended. By then whatever it ran is stored as paused. */
  stop(): Promise<void>;
}

const killAfterMs = 10_000;

/** Starts a server and shakes hands with it. The error says why it could not start. */
export async function startServer(launch: Launch, listener: Listener): Promise<Server> {
  // This is half of the bundle, which activation need not wait for.
  const { CancellationToken, createMessageConnection } = await import("vscode-jsonrpc/node");
  const child = spawn(launch.program, ["serve"], { cwd: launch.root, env: launch.env, windowsHide: true });
  const ended = watch(child, listener);
  const connection = createMessageConnection(child.stdout, child.stdin);
  connection.onNotification((method, params) => listener.notified({ method, params: rewordAll(params) } as Notice));
  if (launch.lender) lend(connection, launch.lender);
  connection.listen();
  let supervised = false;
  void ended.then((cause) => {
    connection.dispose();
    if (supervised) listener.crashed(cause);
  });
  const stop = async (): Promise<void> => {
    supervised = false;
    const timer = setTimeout(() => child.kill("SIGKILL"), killAfterMs);
    child.stdin.end();
    await ended;
    clearTimeout(timer);
  };
  try {
    await new Promise((resolve, reject) => child.once("spawn", resolve).once("error", reject));
    await initialize(connection, launch);
  } catch (error) {
    // If the server answered, its answer is the cause. If it died, its last words are.
    const answered = child.exitCode === null && child.signalCode === null && isAnswer(error);
    await stop();
    throw answered ? error : new Error(await ended);
  }
  supervised = true;
  return {
    request: async (method, params, cancel = CancellationToken.None) => {
      try {
        return rewordAll(await connection.sendRequest(method, params, cancel));
      } catch (error) {
        if (!isAnswer(error)) throw new Error("The Goalpost server stopped before it answered.", { cause: error });
        throw Object.assign(error as Error, { message: forEditor(causeOf(error)) });
      }
    },
    // A server that is gone needs no notice: its successor is told everything again.
    notify: (method, params) => void (async () => connection.sendNotification(method, params))().catch(() => {}),
    stop,
  };
}

function lend(connection: MessageConnection, lender: Lender): void {
  connection.onRequest("editor/models", () => lender.models());
  connection.onRequest("editor/chat", ({ id, request }: ChatParams, cancel: CancellationToken) =>
    lender.chat(request, (text) => connection.sendNotification("editor/didStream", { id, text }), cancel),
  );
}

async function initialize(connection: MessageConnection, launch: Launch): Promise<void> {
  await connection.sendRequest("initialize", {
    processId: process.pid,
    clientInfo: { name: "vscode" },
    rootUri: pathToFileURL(launch.root).href,
    capabilities: { textDocument: { publishDiagnostics: {} } },
    initializationOptions: { ...launch.options, drawsGoals: true, lendsModels: Boolean(launch.lender), confirms: true },
  });
  await connection.sendNotification("initialized", {});
}

/** Tells the server's own errors from those of the transport, whose codes are -32099 to -32096. */
function isAnswer(error: unknown): boolean {
  const { code } = error as { code?: unknown };
  return typeof code === "number" && code < 0 && (code < -32099 || code > -32096);
}

/** Logs a process's standard error, and resolves to a sentence on how it ended. */
function watch(child: ChildProcessWithoutNullStreams, listener: Listener): Promise<string> {
  let lastLine = "";
  createInterface(child.stderr).on("line", (line) => {
    listener.logged(line);
    lastLine = line.trim() || lastLine;
  });
  return new Promise((resolve) => {
    child.once("error", ({ code, message }: NodeJS.ErrnoException) =>
      resolve(`Cannot run ${child.spawnfile}: ${code === "ENOENT" ? "there is no such program" : message}.`),
    );
    child.once("close", (code, signal) => resolve(`The server ended with ${signal ?? `exit code ${code}`}. ${lastLine}`.trim()));
  });
}
