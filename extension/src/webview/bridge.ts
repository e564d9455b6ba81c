// The page's one link to the extension, and the state that arrives over it.
import { useLayoutEffect, useState } from "preact/hooks";
import type { Actions, Cue, ToExtension, ToView, ViewState } from "../messages";
import type { Item } from "../protocol.gen";
import { causeOf } from "../wording";

interface Port {
  postMessage(message: ToExtension): void;
}
declare function acquireVsCodeApi(): Port;

export interface View extends ViewState {
  items: readonly Item[];
  /** Why the user's last action failed. */
  error: string;
}

let view = { stage: "starting", items: [], error: "" } as unknown as View; // the first update brings the rest
let port: Port | undefined;
let redraw: ((view: View) => void) | undefined;
let lastId = 0;
const waiting = new Map<number, (result: { value?: unknown; error?: string }) => void>();
const cues = new EventTarget();

function change(changes: Partial<View>): void {
  view = { ...view, ...changes };
  redraw?.(view);
}

export function receive(message: ToView): void {
  switch (message.type) {
    case "update": {
      const { state, splice } = message;
      const items = splice
        ? view.items.slice(0, splice.start).concat(splice.items, view.items.slice(splice.start + splice.remove))
        : view.items;
      return change({ ...state, items });
    }
    case "result":
      waiting.get(message.id)?.(message);
      return void waiting.delete(message.id);
    case "cue":
      return giveCue(message.cue);
  }
}

/** The cue waits for the update before it to be drawn. */
export function giveCue(cue: Cue): void {
  setTimeout(() => cues.dispatchEvent(new CustomEvent("cue", { detail: cue })));
}

/** Asks the extension to do something. */
export function ask<A extends keyof Actions>(action: A, ...args: Parameters<Actions[A]>): Promise<ReturnType<Actions[A]>> {
  const id = ++lastId;
  (port ??= acquireVsCodeApi()).postMessage({ id, action, args });
  return new Promise((resolve, reject) =>
    waiting.set(id, ({ value, error }) => (error === undefined ? resolve(value as ReturnType<Actions[A]>) : reject(new Error(error)))),
  );
}

/** If the work fails, its cause is shown above the composer. */
export function watch(work: Promise<unknown>): void {
  work.catch((error) => change({ error: causeOf(error) }));
}

/** Watches something that the user asked for, which makes the last error old news. */
export function attempt(work: Promise<unknown>): void {
  clearError();
  watch(work);
}

/** Asks on the user's behalf, for a result that comes back as a change of state. */
export function act<A extends keyof Actions>(action: A, ...args: Parameters<Actions[A]>): void {
  attempt(ask(action, ...args));
}

export function clearError(): void {
  if (view.error) change({ error: "" });
}

/** The state, for the one component at the top. */
export function useView(): View {
  redraw = useState(view)[1];
  return view;
}

export function useCue(handle: (cue: Cue) => void): void {
  useLayoutEffect(() => {
    const listener = (event: Event): void => handle((event as CustomEvent<Cue>).detail);
    cues.addEventListener("cue", listener);
    return () => cues.removeEventListener("cue", listener);
  });
}
