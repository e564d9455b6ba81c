import { randomUUID } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type * as vscode from "vscode";
import { cardsOf, emptyDraft, type Draft } from "./messages";
import type { Folder } from "./project";

/** The key names the format's version, so a draft in another format is left alone. */
const key = "draft.1";
const sessionKey = (root: string): string => `session ${root}`;

/** Keeps the composer's draft across reloads. Pasted files are kept on disk for as long as the draft names them. */
export class Drafts {
  private readonly pasted: string;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.pasted = join(context.globalStorageUri.fsPath, "pasted");
  }

  load(): Draft {
    return this.context.workspaceState.get(key, emptyDraft);
  }

  async save(draft: Draft): Promise<void> {
    const dropped = this.load().attachments.filter((path) => !draft.attachments.includes(path));
    await this.context.workspaceState.update(key, draft);
    for (const folder of dropped.map((path) => dirname(path))) {
      if (dirname(folder) === this.pasted) await rm(folder, { recursive: true, force: true });
    }
  }

  /** Notes the session that a folder shows, which is the one that the draft would be sent to. */
  follow(root: string, sessionId = ""): void {
    const { workspaceState } = this.context;
    if (workspaceState.get(sessionKey(root)) !== sessionId) void workspaceState.update(sessionKey(root), sessionId);
  }

  /** Returns the session that a folder last showed, and whether something unsent waits there. */
  leftIn(root: string): Pick<Folder, "sessionId" | "unsent"> {
    const draft = this.load();
    const sessionId = this.context.workspaceState.get<string>(sessionKey(root));
    if (sessionId === undefined) return {};
    return { sessionId, unsent: Boolean(draft.text.trim() || draft.attachments.length || cardsOf(draft, sessionId).length) };
  }

  /** Stores what is attached and has no file of its own, such as a pasted image or a selection, and returns its path. */
  async storeFile(name: string, content: string | Buffer): Promise<string> {
    const path = join(this.pasted, randomUUID(), basename(name));
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, content);
    return path;
  }
}
