import * as vscode from "vscode";
import { providers, type Provider } from "./messages";
import type { Project } from "./project";
import type { ModelInfo } from "./protocol.gen";
import { startServer } from "./server";
import { currentWorker, launchFor, saveWorker } from "./settings";
import { openAISecret, type Worker } from "./worker";

/** A finished choice. Nothing is stored before there is one, so cancelling changes nothing. */
interface Choice {
  worker: Worker;
  secrets: Record<string, string>;
}

/** Leads from a provider, through its key, to a model. */
export async function chooseWorker(context: vscode.ExtensionContext, project: Project, provider?: Provider): Promise<void> {
  const items = providers.map(({ provider, icon, name, hint }) => ({
    provider,
    label: name,
    description: hint,
    iconPath: new vscode.ThemeIcon(icon),
  }));
  provider ??= (await vscode.window.showQuickPick(items, { title: "Who does the work?" }))?.provider;
  if (!provider) return;
  const choice = provider === "agent" ? await chooseAgent(project) : await chooseModel(context, project, provider);
  if (!choice) return;
  for (const [name, key] of Object.entries(choice.secrets)) await context.secrets.store(name, key);
  await saveWorker(choice.worker);
  if (project.busy) project.setAside({ kind: "reply", text: "The new choice takes effect when the present work pauses or ends." });
}

export async function forgetKeys({ secrets }: vscode.ExtensionContext): Promise<void> {
  for (const name of await secrets.keys()) await secrets.delete(name);
}

async function chooseAgent(project: Project): Promise<Choice | undefined> {
  const { agents } = await project.checkSetup();
  if (!agents.length) {
    throw new Error(
      "No external agent was found. Install one that speaks the Agent Client Protocol, or name it under [agents] in config.toml.",
    );
  }
  const agent = await vscode.window.showQuickPick(agents, { title: "External agent" });
  return agent ? { worker: { ...currentWorker(), agent }, secrets: {} } : undefined;
}

async function chooseModel(context: vscode.ExtensionContext, project: Project, provider: Provider): Promise<Choice | undefined> {
  const baseUrl = provider === "server" ? await askAddress() : "";
  if (baseUrl === undefined) return undefined;
  const secret = provider === "anthropic" ? provider : openAISecret(baseUrl);
  const key = await askKey(provider, (await context.secrets.get(secret)) !== undefined);
  if (key === undefined) return undefined;
  const worker = { model: "", agent: "", baseUrl };
  const secrets = key ? { [secret]: key } : {};

  // A server of its own tries the new address and key, and leaves a running goal alone.
  const list = async (): Promise<ModelInfo[]> => {
    const ignore = (): void => {};
    const launch = await launchFor(context, project.root, worker, secrets);
    const probe = await startServer(launch, { notified: ignore, logged: ignore, crashed: ignore });
    const models = await probe
      .request("project/models", { provider: provider === "anthropic" ? provider : "openai" })
      .finally(() => probe.stop());
    if (!models.length) throw new Error("That server offers no model. Load one, and try again.");
    return models;
  };
  const items = list().then((models) =>
    models
      .toSorted((a, b) => Number(b.default ?? false) - Number(a.default ?? false))
      .map((model) => ({ label: model.name, description: model.id })),
  );
  const picked = await vscode.window.showQuickPick(items, { title: "Model", matchOnDescription: true, ignoreFocusOut: true });
  return picked && { worker: { ...worker, model: picked.description }, secrets };
}

async function askAddress(): Promise<string | undefined> {
  const address = await vscode.window.showInputBox({
    title: "Server address",
    prompt: "Any server with OpenAI's Chat Completions API.",
    value: currentWorker().baseUrl || "http://localhost:11434/v1",
    ignoreFocusOut: true,
    validateInput: (text) => (/^https?:\/\/\S+$/i.test(text.trim()) ? undefined : "An address starts with http:// or https://."),
  });
  return address?.trim();
}

async function askKey(provider: Provider, stored: boolean): Promise<string | undefined> {
  const inherited = provider === "server" ? undefined : process.env[`${provider.toUpperCase()}_API_KEY`];
  const ifEmpty =
    (stored && "Leave empty to keep the stored key") ||
    (inherited && "Leave empty to use the key in the environment") ||
    (provider === "server" && "Leave empty if the server needs none");
  const key = await vscode.window.showInputBox({
    title: "API key",
    prompt: "It is kept in VS Code's secret storage.",
    placeHolder: ifEmpty || "Paste the key",
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() || ifEmpty ? undefined : "A key is needed."),
  });
  return key?.trim();
}
