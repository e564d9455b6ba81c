import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { ask } from "./bridge";
import type { CardDrafting } from "./draft";
import { Button, Field, focusComposer } from "./parts";

/** Takes the goal control's place while the objective is edited, so that the composer keeps its own draft. */
export function ObjectiveEditor({ objective, edit }: { objective: string; edit: CardDrafting }): JSX.Element {
  const { text = "", change, discard, submit } = edit;
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const box = panel.current!.querySelector("textarea")!;
    box.focus();
    box.setSelectionRange(text.length, text.length);
  }, []);
  const changed = text.trim() !== "" && text.trim() !== objective;
  const save = (): void => (submit(ask("editObjective", text)), focusComposer());
  const cancel = (): void => (discard(), focusComposer());
  return (
    // Esc is too easily pressed to let it throw words away.
    <section class="panel goal editing" aria-label="Goal" ref={panel} onKeyDown={({ key }) => key === "Escape" && !changed && cancel()}>
      <Field label="Edit the objective" value={text} onInput={(text) => change({ text })} onEnter={() => changed && save()} />
      <p class="line">The work so far is kept. Criteria are extended, and you approve them again.</p>
      <div class="buttons">
        <Button primary label="Change the goal" disabled={!changed} onClick={save} />
        <Button label="Cancel" onClick={cancel} />
      </div>
    </section>
  );
}
