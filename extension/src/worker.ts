/** Who does the work, as chosen in the editor. An empty field leaves the choice to the server's configuration. */
export interface Worker {
  model: string;
  agent: string;
  baseUrl: string;
}

/** Names the secret for the `openai/` provider. Each address has its own, so a key goes only to the server it was given for. */
export function openAISecret(baseUrl: string): string {
  return baseUrl ? `server ${baseUrl}` : "openai";
}

export function secretNames(worker: Worker): string[] {
  return ["anthropic", openAISecret(worker.baseUrl)];
}

/** Lays stored keys over the editor's environment. A key and its address always come from the same place. */
export function environmentFor(
  worker: Worker,
  secrets: ReadonlyMap<string, string | undefined>,
  inherited: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const anthropic = secrets.get("anthropic");
  const openAI = secrets.get(openAISecret(worker.baseUrl));
  return {
    ...inherited,
    ...(anthropic && { ANTHROPIC_API_KEY: anthropic, ANTHROPIC_BASE_URL: undefined }),
    ...((openAI || worker.baseUrl) && { OPENAI_API_KEY: openAI || undefined, OPENAI_BASE_URL: worker.baseUrl || undefined }),
  };
}
