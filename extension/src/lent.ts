// Carries the server's requests to VS Code's language models, and their replies back. What an error means is the server's to decide.
import * as vscode from "vscode";
import type { ChatMessage, ChatResult } from "./protocol.gen";
import type { Lender } from "./server";

/** VS Code gives these, though its stable API does not declare them. What is not known is taken to work. */
type Model = vscode.LanguageModelChat & { capabilities?: { supportsToolCalling?: boolean; supportsImageToText?: boolean } };

/** VS Code 1.105 does not declare this. */
const { LanguageModelDataPart: DataPart } = vscode as {
  LanguageModelDataPart?: new (data: Uint8Array, mimeType: string) => { data: Uint8Array; mimeType: string };
};

export const idOf = ({ vendor, id }: Model): string => `${vendor}/${id}`;

/** The models that can do the work. */
export async function editorModels(): Promise<Model[]> {
  const models: Model[] = await vscode.lm.selectChatModels();
  return models.filter(({ capabilities }) => capabilities?.supportsToolCalling !== false);
}

/** Each look-up has the providers list their models again, which is too slow for every step. */
const known = new Map<string, Model>();

async function lookUp(): Promise<Model[]> {
  const models = await editorModels();
  known.clear();
  for (const model of models) known.set(idOf(model), model);
  return models;
}

export const lender: Lender = {
  models: async () => (await lookUp()).map((model) => ({ id: idOf(model), maxInputTokens: model.maxInputTokens })),

  async chat({ model: id, tools = [], messages }, onText, cancel) {
    const result = { text: "", calls: [] } as Required<Pick<ChatResult, "calls">> & ChatResult;
    const source = new vscode.CancellationTokenSource();
    const listener = cancel.onCancellationRequested(() => source.cancel());
    try {
      if (!known.has(id)) await lookUp();
      const model = known.get(id);
      if (!model) throw vscode.LanguageModelError.NotFound(id);
      const options = {
        justification: "Goalpost uses the model to work on your goals and to judge the results.",
        tools: tools.map(({ name, description, schema }) => ({ name, description, inputSchema: JSON.parse(schema) as object })),
      };
      const response = await model.sendRequest(messages.map((message) => convert(message, model)), options, source.token);
      for await (const part of response.stream) {
        if (cancel.isCancellationRequested) break; // before 1.127, VS Code lets the provider go on
        if (part instanceof vscode.LanguageModelTextPart) {
          result.text += part.value;
          await onText(part.value);
        } else if (part instanceof vscode.LanguageModelToolCallPart) {
          result.calls.push({ id: part.callId, name: part.name, arguments: JSON.stringify(part.input) });
        } else if (DataPart && part instanceof DataPart && part.mimeType === "usage") {
          result.usage = Buffer.from(part.data).toString(); // Copilot's own addition
        }
      }
    } catch (error) {
      known.clear();
      source.cancel();
      const { code, name = "Error", message = String(error) } = error as Partial<vscode.LanguageModelError>;
      result.error = { code: typeof code === "string" && code && code !== "Unknown" ? code : name, message };
    } finally {
      listener.dispose();
      source.dispose();
    }
    return result;
  },
};

function convert({ assistant, text, images = [], calls = [], results = [] }: ChatMessage, model: Model): vscode.LanguageModelChatMessage {
  const { LanguageModelChatMessageRole: Role, LanguageModelTextPart: Text } = vscode;
  const parts: unknown[] = [
    ...results.map((result) => new vscode.LanguageModelToolResultPart(result.callId, [new Text(result.text)])),
    ...(text ? [new Text(text)] : []),
    ...calls.map((call) => new vscode.LanguageModelToolCallPart(call.id, call.name, JSON.parse(call.arguments) as object)),
    ...images.map(({ data, mediaType }) => {
      if (!DataPart || model.capabilities?.supportsImageToText === false) throw new Error("It takes no images in this VS Code.");
      return new DataPart(Buffer.from(data, "base64"), mediaType);
    }),
  ];
  return new vscode.LanguageModelChatMessage(assistant ? Role.Assistant : Role.User, parts as vscode.LanguageModelInputPart[]);
}
