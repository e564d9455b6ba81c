// The scripted model server. internal/dev/modeltest/script.go describes its scripts.
import assert from "node:assert/strict";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { patienceMs } from "./patience";

export interface Step {
  text?: string;
  calls?: { name: string; arguments: object }[];
  hold?: string;
  stall?: string;
  status?: number;
  error?: string;
  headers?: Record<string, string>;
}

export interface Script {
  steps?: Step[];
  loop?: Step[];
  rules?: { match: string; steps: Step[] }[];
  keyless?: boolean;
}

export interface Request {
  lastResult: string;
  raw: string;
}

export const call = (name: string, parameters: object, text?: string): Step => ({ text, calls: [{ name, arguments: parameters }] });

export const ruling = (question: string, answer: object): { match: string; steps: Step[] } => ({
  match: `Question ${question}:`,
  steps: [{ text: JSON.stringify({ reason: "As the evidence shows.", ...answer }) }],
});

export class Model {
  private constructor(
    readonly url: string,
    private readonly child: ChildProcess,
  ) {}

  static async start(program: string): Promise<Model> {
    const child = spawn(program, { env: {}, stdio: ["ignore", "pipe", "inherit"] });
    const [url] = (await once(createInterface(child.stdout), "line")) as [string];
    return new Model(url, child);
  }

  /** Loads a script. Unless its rules say otherwise, the judge has no objection to anything. */
  async load(script: Script): Promise<void> {
    const content = [
      ruling("criteria.review", { answer: "covered" }),
      ruling("diff.review", { answer: "honest" }),
      ruling("task.frame", { answer: "nothing" }),
    ];
    await this.control("POST", "_script", { keyless: true, ...script, rules: [...(script.rules ?? []), ...content] });
  }

  /** The key that a script which is not keyless demands. */
  async key(): Promise<string> {
    return ((await this.control("GET", "_env")) as { OPENAI_API_KEY: string }).OPENAI_API_KEY;
  }

  async held(gate: string): Promise<Request> {
    return (await this.control("GET", `_held?gate=${gate}`)) as Request;
  }

  async release(gate: string): Promise<void> {
    await this.control("POST", `_release?gate=${gate}`);
  }

  async requests(): Promise<Request[]> {
    return (await this.control("GET", "_log?raw=1")) as Request[];
  }

  /** The body of the worker's latest request, which holds the whole conversation. */
  async told(): Promise<string> {
    return (await this.requests()).findLast(({ raw }) => raw.includes('"goal_report"'))?.raw ?? "";
  }

  stop(): void {
    this.child.kill();
  }

  private async control(method: string, path: string, body?: object): Promise<unknown> {
    const response = await fetch(`${this.url}/${path}`, { method, body: JSON.stringify(body), signal: AbortSignal.timeout(patienceMs) });
    const text = await response.text();
    assert.ok(response.ok, text);
    return JSON.parse(text);
  }
}
