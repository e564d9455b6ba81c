import { useRef, useState } from "preact/hooks";
import type { Draft } from "../messages";
import { ask } from "./bridge";

export interface Drafting {
  readonly draft: Draft;
  change: (changes: Partial<Draft>) => void;
  attach: (paths: string[]) => void;
}

/** The composer's draft. Every change is stored, so that it survives a reload. `draft` is current even after an await. */
export function useDraft(stored: Draft): Drafting {
  const latest = useRef(stored);
  const redraw = useState(stored)[1];
  const change = (changes: Partial<Draft>): void => {
    latest.current = { ...latest.current, ...changes };
    redraw(latest.current);
    void ask("saveDraft", latest.current);
  };
  return {
    get draft() {
      return latest.current;
    },
    change,
    attach: (paths) => change({ attachments: [...new Set([...latest.current.attachments, ...paths])] }),
  };
}

/** This bounds what crosses to the extension. The server has the real limits, which are lower. */
const maxFileMB = 50;

/** Returns the paths of what was pasted or dropped, or nothing if it was plain text. */
export function pathsIn(data: DataTransfer | null, dropped: boolean): Promise<string[]> | undefined {
  if (!data) return undefined;
  // VS Code's own list names every dragged file, and the standard one only the first.
  const list = dropped ? data.getData("application/vnd.code.uri-list") || data.getData("text/uri-list") : "";
  const uris = list.split(/\r?\n/).filter((uri) => /^(file|vscode-remote):/.test(uri));
  if (data.files.length) return Promise.all([...data.files].map(store));
  return uris.length ? ask("resolveUris", uris) : undefined;
}

async function store(file: File): Promise<string> {
  if (file.size > maxFileMB * 2 ** 20) throw new Error(`${file.name} is too large to attach.`);
  const url = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new Error(`Cannot read ${file.name}.`));
    reader.readAsDataURL(file);
  });
  return ask("storeFile", file.name, url.split(";base64,")[1] ?? "");
}
