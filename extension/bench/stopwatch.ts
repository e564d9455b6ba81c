import type { Locator } from "playwright-core";
import { patienceMs } from "../e2e/patience";
import type { Window } from "../e2e/window";

/** What the result of an action looks like: an element that holds a text or, with `gone`, the end of that. */
export interface Sight {
  /** The Goalpost view, or the editor around it. */
  in: "view" | "editor";
  selector: string;
  text: string;
  gone?: true;
}

/** Samples in milliseconds, by feature, in the order in which the features were first timed. */
export type Times = Map<string, number[]>;

/** Times actions inside the browser, so that the driver's own delays do not count. */
export class Stopwatch {
  readonly times: Times = new Map();

  constructor(private readonly w: Window) {}

  /** From an action's first key press or click, or from its start if it has none, to the end of the first frame with its result. */
  async time(feature: string, act: () => unknown, result: Sight): Promise<void> {
    const bodies = { view: this.w.view.locator("body"), editor: this.w.page.locator("body") };
    const inputs = await Promise.all(Object.values(bodies).map(noteInput));
    const frame = await awaitFrame(bodies[result.in], result);
    const begun = Date.now();
    await act();
    const drawn = await frame.evaluate(({ time }) => time).catch((cause) => Promise.reject(new Error(`${feature}: no result`, { cause })));
    const pressed = await Promise.all(inputs.map((input) => input.evaluate(({ time }) => time)));
    const start = pressed.some(Boolean) ? Math.min(...pressed.filter(Boolean)) : begun;
    this.times.set(feature, [...(this.times.get(feature) ?? []), drawn - start]);
  }
}

function noteInput(body: Locator) {
  return body.evaluateHandle(() => {
    const input = { time: 0 };
    const note = ({ timeStamp }: Event): number => (input.time ||= Date.now() - (performance.now() - timeStamp));
    for (const type of ["pointerdown", "keydown", "input"]) window.addEventListener(type, note, { capture: true, once: true });
    return input;
  });
}

function awaitFrame(body: Locator, sight: Sight) {
  return body.evaluateHandle(
    (body, { selector, text, gone = false, deadline }) => {
      const shows = (element: Element): boolean =>
        element.textContent.replaceAll("\u00a0", " ").includes(text) && element.checkVisibility({ visibilityProperty: true });
      const holds = (): boolean => [...body.querySelectorAll(selector)].some(shows) !== gone;
      if (holds()) throw new Error(`"${text}" in ${selector} is as wanted before the action`);
      const wait = async (): Promise<number> => {
        do await new Promise(requestAnimationFrame);
        while (!holds() && Date.now() < deadline);
        if (!holds()) throw new Error(`gave up waiting for "${text}" in ${selector}`);
        await new Promise((resolve) => setTimeout(resolve)); // which is after the frame's painting
        return Date.now();
      };
      return { time: wait() };
    },
    { ...sight, deadline: Date.now() + patienceMs },
  );
}
