import * as vscode from "vscode";
import { cancellable } from "./dialogs";
import { editorModels, idOf } from "./lent";
import { providers, type Provider } from "./messages";
import type { Project } from "./project";
import { CodeNoModel, type Requests } from "./protocol.gen";
import { startServer } from "./server";
import { currentWorker, launchFor, saveWorker } from "./settings";
import { causeOf, inert } from "./wording";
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
  const choice = await (provider === "agent"
    ? chooseAgent(project)
    : provider === "editor"
      ? chooseEditorModel(context, project)
      : chooseModel(context, project, provider));
  if (!choice) return;
  for (const [name, key] of Object.entries(choice.secrets)) await context.secrets.store(name, key);
  await saveWorker(choice.worker);
  // A choice made with /model gives way only to what a server is started with, and the settings may not have changed.
  if (project.shown?.session?.worker) project.restartWhenIdle();
  const later = "The new choice takes effect when the present work pauses or ends.";
  project.setAside(project.busy ? { kind: "reply", text: later } : undefined);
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

async function chooseEditorModel(context: vscode.ExtensionContext, project: Project): Promise<Choice | undefined> {
  const items = editorModels().then((models) => {
    if (!models.length) throw new Error("VS Code offers no model. Sign in to GitHub Copilot, or install another provider of models.");
    return models.map((model) => ({ label: model.name, description: idOf(model) }));
  });
  const picked = await vscode.window.showQuickPick(items, {
    title: "VS Code's models",
    placeHolder: "Each step is a request on your plan. Background runs cannot use these.",
    matchOnDescription: true,
    ignoreFocusOut: true,
  });
  if (!picked) return undefined;
  const choice = { worker: { ...currentWorker(), agent: "", model: `vscode/${picked.description}` }, secrets: {} };
  // VS Code asks for the user's consent at the first request, which is better now than in the middle of a goal.
  try {
    return (await probe(context, project, choice, "project/tryModel", { model: choice.worker.model })) && choice;
  } catch (error) {
    project.setAside({ kind: "warning", text: causeOf(error) }); // a notification would cut it short
    return undefined;
  }
}

/** After a failure it asks again, with the cause and with all that was typed. */
async function chooseModel(context: vscode.ExtensionContext, project: Project, provider: Provider): Promise<Choice | undefined> {
  let baseUrl = provider === "server" ? currentWorker().baseUrl || "http://localhost:11434/v1" : "";
  let key = "";
  let problem = "";
  for (let keyRefused = false; ; ) {
    if (provider === "server" && !keyRefused) {
      const address = await askAddress(baseUrl, problem);
      if (address === undefined) return undefined;
      if (address.split("/")[2] !== baseUrl.split("/")[2]) key = ""; // it was typed for the other server
      [baseUrl, problem] = [address, ""];
    }
    const secret = provider === "anthropic" ? provider : openAISecret(baseUrl);
    const typed = await askKey(provider, (await context.secrets.get(secret)) !== undefined, key, problem);
    if (typed === undefined) return undefined;
    key = typed;
    const choice = { worker: { model: "", agent: "", baseUrl }, secrets: key ? { [secret]: key } : {} };
    try {
      return await pickAndTry(context, project, choice, provider === "anthropic" ? provider : "openai");
    } catch (error) {
      [problem, keyRefused] = [causeOf(error), (error as { code?: unknown }).code === CodeNoModel];
    }
  }
}

async function pickAndTry(
  context: vscode.ExtensionContext,
  project: Project,
  choice: Choice,
  provider: string,
): Promise<Choice | undefined> {
  const models = await probe(context, project, choice, "project/models", { provider });
  if (!models) return undefined;
  if (!models.length) throw new Error("That server offers no model. Load one, and try again.");
  const items = models
    .toSorted((a, b) => Number(b.default ?? false) - Number(a.default ?? false))
    .map((model) => ({ label: model.name, description: model.id }));
  const model = (await vscode.window.showQuickPick(items, { title: "Model", matchOnDescription: true, ignoreFocusOut: true }))?.description;
  if (!model || !(await probe(context, project, choice, "project/tryModel", { model }))) return undefined;
  return { ...choice, worker: { ...choice.worker, model } };
}

/** Asks a server of its own, which has the new choice and leaves a running goal alone. Returns undefined if the user cancels. */
async function probe<M extends keyof Requests>(
  context: vscode.ExtensionContext,
  project: Project,
  { worker, secrets }: Choice,
  method: M,
  params: Requests[M]["params"],
): Promise<Requests[M]["result"] | undefined> {
  return cancellable("Trying the connection…", async (cancel) => {
    const ignore = (): void => {};
    const launch = await launchFor(context, project.root, worker, secrets);
    const server = await startServer(launch, { notified: ignore, logged: ignore, crashed: ignore });
    return server.request(method, params, cancel).finally(() => server.stop());
  });
}

/** An input box that opens with the cause of the last failure, if there was one. */
function ask(options: vscode.InputBoxOptions, problem: string, objection: (text: string) => string): Promise<string | undefined> {
  const box = vscode.window.createInputBox();
  const { title, prompt, value = "", placeHolder, password = false } = options;
  Object.assign(box, { title, prompt, value, placeholder: placeHolder, password, ignoreFocusOut: true });
  box.validationMessage = inert(problem) || undefined;
  return new Promise<string | undefined>((resolve) => {
    box.onDidAccept(() => {
      box.validationMessage = objection(box.value.trim()) || undefined;
      if (!box.validationMessage) resolve(box.value.trim());
    });
    box.onDidChangeValue((text) => text !== value && (box.validationMessage = undefined));
    box.onDidHide(() => resolve(undefined));
    box.show();
  }).finally(() => void box.dispose());
}

function askAddress(value: string, problem: string): Promise<string | undefined> {
  return ask({ title: "Server address", prompt: "Any server with OpenAI's Chat Completions API.", value }, problem, (text) =>
    /^https?:\/\/\S+$/i.test(text) ? "" : "An address starts with http:// or https://.",
  );
}

function askKey(provider: Provider, stored: boolean, value: string, problem: string): Promise<string | undefined> {
  const inherited = provider === "server" ? undefined : process.env[`${provider.toUpperCase()}_API_KEY`];
  const ifEmpty =
    (stored && "Leave empty to keep the stored key") ||
    (inherited && "Leave empty to use the key in the environment") ||
    (provider === "server" && "Leave empty if the server needs none");
  const options = { title: "API key", prompt: "It is kept in VS Code's secret storage.", value, password: true };
  return ask({ ...options, placeHolder: ifEmpty || "Paste the key" }, problem, (text) => (text || ifEmpty ? "" : "A key is needed."));
}
