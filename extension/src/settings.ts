import * as vscode from "vscode";
import { lender } from "./lent";
import { environmentFor, secretNames, type Worker } from "./worker";
import type { Launch } from "./server";

/** The settings that a server reads only when it starts. All are machine-scoped, so no workspace can set them. */
const launchSettings = ["model", "agent", "baseUrl", "permissions", "serverPath"] as const;

function setting(name: (typeof launchSettings)[number]): string {
  return vscode.workspace.getConfiguration("goalpost").get(name, "").trim();
}

export function affectsLaunch(event: vscode.ConfigurationChangeEvent): boolean {
  return launchSettings.some((name) => event.affectsConfiguration(`goalpost.${name}`));
}

export function currentWorker(): Worker {
  return { model: setting("model"), agent: setting("agent"), baseUrl: setting("baseUrl") };
}

export async function saveWorker(worker: Worker): Promise<void> {
  const settings = vscode.workspace.getConfiguration("goalpost");
  for (const [name, value] of Object.entries(worker) as [keyof Worker, string][]) {
    if (value !== setting(name)) await settings.update(name, value || undefined, vscode.ConfigurationTarget.Global);
  }
}

/** Says how to start a server. `newSecrets` lets set-up try a key before it is stored. */
export async function launchFor(
  context: vscode.ExtensionContext,
  root: string,
  worker = currentWorker(),
  newSecrets: Record<string, string> = {},
): Promise<Launch> {
  const secrets = await Promise.all(
    secretNames(worker).map(async (name) => [name, newSecrets[name] ?? (await context.secrets.get(name))] as const),
  );
  return {
    program: setting("serverPath") || context.asAbsolutePath(`extension/bin/goalpost${process.platform === "win32" ? ".exe" : ""}`),
    root,
    lender,
    env: environmentFor(worker, new Map(secrets), process.env),
    options: { model: worker.model, agent: worker.agent, permissions: setting("permissions") },
  };
}
