import { useEffect, useRef, useState } from "preact/hooks";
import { cardsOf, proposalIn, type CardDraft, type Draft } from "../messages";
import { ask, attempt, watch } from "./bridge";
import { describeEdit } from "./edits";

export interface Drafting {
  readonly draft: Draft;
  change: (changes: Partial<Draft>) => void;
  attach: (paths: string[]) => void;
  card: (key: string) => CardDrafting;
}

export interface CardDrafting extends CardDraft {
  change: (changes: CardDraft) => void;
  discard: () => void;
  /** Watches a request that carries the card's draft, and drops the draft once that has succeeded. */
  submit: (answer: Promise<void>) => void;
}

/** The page cannot tell when another session's prompt is settled, so the drafts of the latest cards are kept. */
const keptCards = 10;

function withCard({ cards = {} }: Draft, key: string, card: CardDraft | undefined): Draft["cards"] {
  const others = Object.entries(cards).filter(([other]) => other !== key);
  return Object.fromEntries(card ? [...others, [key, card] as const].slice(-keptCards) : others);
}

/**
 * A card can go without its draft being sent, as when the goal is stopped. Its words then move to the composer. Its edits
 * wait, since the same proposal may be asked about again, and follow as words once another has taken its place.
 */
export function rescueWords(draft: Draft, sessionId: string, openKeys: string[]): Draft {
  for (const [key, { text = "", edited }] of cardsOf(draft, sessionId)) {
    if (openKeys.includes(key)) continue;
    const overtaken = edited && openKeys.some(proposalIn);
    if (!text.trim() && !overtaken) continue;
    const words = [draft.text, text, overtaken && describeEdit(proposalIn(key)!, edited)].filter(Boolean).join("\n\n");
    draft = { ...draft, text: words, cards: withCard(draft, key, edited && !overtaken ? { edited } : undefined) };
  }
  return draft;
}

/**
 * The draft of the composer, and of a session's open cards. Every change is stored, so that it survives a reload.
 * `draft` is current even after an await.
 */
export function useDraft(stored: Draft, sessionId: string, openKeys: string[]): Drafting {
  const latest = useRef(stored);
  const submitting = useRef(new Set<string>()).current;
  const redraw = useState(stored)[1];
  const change = (changes: Partial<Draft>): void => {
    latest.current = { ...latest.current, ...changes };
    redraw(latest.current);
    watch(ask("saveDraft", latest.current));
  };

  useEffect(() => {
    const rescued = rescueWords(latest.current, sessionId, [...openKeys, ...submitting]);
    if (rescued !== latest.current) change(rescued);
  });

  return {
    get draft() {
      return latest.current;
    },
    change,
    attach: (paths) => change({ attachments: [...new Set([...latest.current.attachments, ...paths])] }),
    card(key) {
      const discard = (): void => change({ cards: withCard(latest.current, key, undefined) });
      return {
        ...latest.current.cards?.[key],
        change: (changes) => change({ cards: withCard(latest.current, key, { ...latest.current.cards?.[key], ...changes }) }),
        discard,
        submit(answer) {
          submitting.add(key);
          attempt(answer.then(discard).finally(() => submitting.delete(key)));
        },
      };
    },
  };
}

/** This bounds what crosses to the extension. The server has the real limits, which are lower. */
const maxFileMB = 50;

/** Returns the paths of what was pasted or dropped, or nothing if it was plain text. */
export function pathsIn(data: DataTransfer | null, dropped: boolean): Promise<string[]> | undefined {
  // Office programs put a picture of the copied text beside it.
  if (!data || (!dropped && data.getData("text/html") && data.getData("text/plain").trim())) return undefined;
  // VS Code's own list names every dragged file, and the standard one only the first.
  const list = dropped ? data.getData("application/vnd.code.uri-list") || data.getData("text/uri-list") : "";
  const uris = list.split(/\r?\n/).filter((uri) => /^(file|vscode-remote|untitled):/.test(uri));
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
