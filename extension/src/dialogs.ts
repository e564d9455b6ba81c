// VS Code's own dialogs and lists, given text that a user, a model or a server may have written.
import * as vscode from "vscode";
import { causeOf, inert } from "./wording";

/** Asks a question, with a button named `action`, and reports whether the user pressed that. */
export async function confirm(question: string, action: string, detail?: string): Promise<boolean> {
  return Boolean(await vscode.window.showWarningMessage(inert(question), { modal: true, detail: detail && inert(detail) }, action));
}

/** Shows work as a notification with a Cancel button. It gives undefined if the work ends because that was pressed. */
export async function cancellable<T>(title: string, work: (cancel: vscode.CancellationToken) => Promise<T>): Promise<T | undefined> {
  const progress = { location: vscode.ProgressLocation.Notification, title: inert(title), cancellable: true };
  return vscode.window.withProgress(progress, (_, cancel) =>
    work(cancel).catch((error: unknown) => {
      if (!cancel.isCancellationRequested) throw error;
      return undefined;
    }),
  );
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(inert(causeOf(error)));
}

/** Keeps an item's words from being read as icons. */
export function asText<T extends vscode.QuickPickItem>(item: T): T {
  const { label, description, detail } = item;
  return { ...item, label: inert(label), description: description && inert(description), detail: detail && inert(detail) };
}
