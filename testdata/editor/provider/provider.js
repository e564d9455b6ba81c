// A language model provider for the editor's tests. It passes each request to the scripted model server, which is strict about
// the conversation. Like Copilot it needs the user's consent, and it raises Copilot's error when the quota is used up.
const vscode = require("vscode");

const model = (id, name, toolCalling) => ({
  id,
  name,
  family: id,
  version: "1",
  maxInputTokens: 100_000,
  maxOutputTokens: 8000,
  capabilities: { toolCalling, imageInput: true },
  requiresAuthorization: true,
});

function toChat({ role, content }) {
  const of = (kind) => content.filter((part) => part instanceof kind);
  const text = (parts) => parts.map((part) => part.value).join("");
  const results = of(vscode.LanguageModelToolResultPart);
  if (results.length) return results.map((result) => ({ role: "tool", tool_call_id: result.callId, content: text(result.content) }));
  const calls = of(vscode.LanguageModelToolCallPart).map(({ callId, name, input }) => ({
    id: callId,
    function: { name, arguments: JSON.stringify(input) },
  }));
  const images = of(vscode.LanguageModelDataPart).map(({ mimeType, data }) => ({
    type: "image_url",
    image_url: { url: `data:${mimeType};base64,${Buffer.from(data).toString("base64")}` },
  }));
  return {
    role: role === vscode.LanguageModelChatMessageRole.User ? "user" : "assistant",
    content: [{ type: "text", text: text(of(vscode.LanguageModelTextPart)) }, ...images],
    tool_calls: calls.length ? calls : undefined,
  };
}

async function respond(_, messages, { tools = [] }, progress, token) {
  const abort = new AbortController();
  token.onCancellationRequested(() => abort.abort());
  const described = tools.map(({ name, description, inputSchema }) => ({ function: { name, description, parameters: inputSchema } }));
  const response = await fetch(`${process.env.SCRIPTED_MODEL_URL}/v1/chat/completions`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    signal: abort.signal,
    body: JSON.stringify({ model: "m", stream: true, messages: messages.flatMap(toChat), tools: tools.length ? described : undefined }),
  });
  if (!response.ok) {
    const error = new Error((await response.json()).error.message);
    throw response.status === 402 ? Object.assign(error, { name: "ChatQuotaExceeded" }) : error;
  }
  const calls = [];
  let unread = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const events = (unread + text).split("\n\n");
    unread = events.pop();
    for (const event of events.filter((event) => event.startsWith("data: {"))) {
      const delta = JSON.parse(event.slice("data: ".length)).choices[0]?.delta ?? {};
      if (delta.content) progress.report(new vscode.LanguageModelTextPart(delta.content));
      for (const { index, id, function: part } of delta.tool_calls ?? []) {
        (calls[index] ??= { id, name: part.name, input: "" }).input += part.arguments;
      }
    }
  }
  for (const { id, name, input } of calls) progress.report(new vscode.LanguageModelToolCallPart(id, name, JSON.parse(input)));
}

exports.activate = () =>
  vscode.lm.registerLanguageModelChatProvider("scripted", {
    provideLanguageModelChatInformation: () => [model("able", "Able", true), model("toolless", "Toolless", false)],
    provideLanguageModelChatResponse: respond,
    provideTokenCount: async () => 1,
  });
