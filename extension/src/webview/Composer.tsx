import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hasOptions } from "../messages";
import { isCommand, outOfGoalMode, spellsOutGoal } from "../slash";
import { baseName, workerOf } from "../wording";
import { act, ask, attempt, giveCue, useCue, type View } from "./bridge";
import { Chip } from "./Chip";
import { useCompletion } from "./Completion";
import { pathsIn, type Drafting } from "./draft";
import { GoalOptionsForm } from "./GoalOptionsForm";
import { Button, filled, focusComposer, Icon, IconButton, isEnter } from "./parts";

export function Composer({ view, drafting }: { view: View; drafting: Drafting }): JSX.Element {
  const { draft, change, attach } = drafting;
  const box = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState(0);
  const [sending, setSending] = useState(false);
  const [showsOptions, setShowsOptions] = useState(hasOptions(draft.options));
  const completion = useCompletion(draft.text, caret, view.commands, (text, caret) => {
    Object.assign(box.current!, { value: text, selectionStart: caret, selectionEnd: caret });
    onInput();
  });
  const forGoal = draft.goalMode || spellsOutGoal(draft.text, view.commands);
  const busy = Boolean(view.session?.busy);
  const canSend = (draft.text.trim() !== "" || (!forGoal && draft.attachments.length > 0)) && !sending;

  useCue(({ to }) => (to === "composer" || !view.goal) && focusComposer());
  useLayoutEffect(() => {
    // VS Code focuses the page, not a control in it.
    const onFocus = (): unknown => document.activeElement === document.body && focusComposer();
    if (document.hasFocus()) onFocus();
    const onDrop = (event: DragEvent): void => takeFiles(event, pathsIn(event.dataTransfer, true));
    const mounted = new AbortController();
    window.addEventListener("focus", onFocus, { signal: mounted.signal });
    window.addEventListener("drop", onDrop, { signal: mounted.signal });
    return () => mounted.abort();
  }, []);

  function onInput(): void {
    change({ text: box.current!.value });
    setCaret(box.current!.selectionStart);
  }

  /** The draft stays until the server has taken it, and whatever was typed meanwhile stays too. */
  async function send(): Promise<void> {
    const sent = drafting.draft;
    setSending(true);
    const checks = filled(sent.options.checks);
    const options = { ...sent.options, checks, draft: checks.length > 0 && sent.options.draft };
    const outcome = await ask("send", { ...sent, options }).finally(() => setSending(false));
    if (outcome === "declined") return;
    if (outcome === "editObjective") giveCue({ to: "objective" });
    const goalMode = outcome === "goalMode";
    const { text, attachments } = drafting.draft;
    change({ goalMode, text: text.startsWith(sent.text) ? text.slice(sent.text.length) : text });
    if (goalMode) return; // the attachments are for the objective that follows
    change({ attachments: attachments.filter((path) => !sent.attachments.includes(path)) });
    if (!sent.goalMode || isCommand(sent.text, view.commands)) return; // the options were not used
    change({ options: {} });
    setShowsOptions(false);
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (completion.handle(event)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (isEnter(event)) {
      event.preventDefault();
      if (canSend) attempt(send());
    }
  }

  function takeEscape({ key, isComposing, repeat }: KeyboardEvent): void {
    if (key !== "Escape" || isComposing || repeat) return;
    const left = outOfGoalMode(draft, view.commands);
    if (left) change(left);
    else if (busy) act("interrupt");
    focusComposer();
  }

  function takeFiles(event: Event, paths: Promise<string[]> | undefined): void {
    if (!paths) return;
    event.preventDefault();
    attempt(paths.then(attach));
  }

  const submit = (): void => (attempt(send()), focusComposer());
  return (
    <section class={forGoal ? "composer for-goal" : "composer"} aria-label="Composer" onKeyDown={takeEscape}>
      {completion.list}
      {forGoal && (
        <header>
          <Icon name="target" />
          <h2>Set goal</h2>
          {draft.goalMode && (
            <IconButton
              icon="settings"
              label={showsOptions ? "Hide the options" : "Show the options"}
              onClick={() => setShowsOptions(!showsOptions)}
            />
          )}
          {draft.goalMode && (
            <IconButton icon="close" label="Leave goal mode" onClick={() => (change({ goalMode: false }), focusComposer())} />
          )}
        </header>
      )}
      {draft.attachments.length > 0 && (
        <div class="chips">
          {draft.attachments.map((path) => (
            <Chip
              key={path}
              name={baseName(path)}
              path={path}
              onRemove={() => (change({ attachments: draft.attachments.filter((other) => other !== path) }), focusComposer())}
            />
          ))}
        </div>
      )}
      <textarea
        id="composer"
        ref={box}
        value={draft.text}
        aria-label={forGoal ? "Objective" : "Message"}
        aria-autocomplete="list"
        aria-controls={completion.activeId && "suggestions"}
        aria-activedescendant={completion.activeId}
        placeholder={placeholder(view, forGoal)}
        onInput={onInput}
        onKeyDown={onKeyDown}
        onKeyUp={() => setCaret(box.current!.selectionStart)}
        onClick={() => setCaret(box.current!.selectionStart)}
        onPaste={(event) => takeFiles(event, pathsIn(event.clipboardData, false))}
      />
      {draft.goalMode && showsOptions && <GoalOptionsForm options={draft.options} onChange={(options) => change({ options })} />}
      <div class="toolbar">
        <IconButton icon="attach" label="Attach files" onClick={() => attempt(ask("pickFiles").then(attach).then(focusComposer))} />
        {view.folder && <Picker icon="folder" name="Folder" value={view.folder} onClick={() => act("run", "chooseFolder")} />}
        <Picker
          name="Model"
          value={workerOf(view).replace(/^[^/]*\//, "") || "Choose a model"}
          onClick={() => act("run", "chooseModel")}
        />
        <span class="tools">
          {busy && <IconButton icon="stop-circle" label="Stop" onClick={() => (act("interrupt"), focusComposer())} />}
          {forGoal ? (
            <Button primary label="Start goal" disabled={!canSend} onClick={submit} />
          ) : (
            <IconButton icon="send" label="Send" disabled={!canSend} onClick={submit} />
          )}
        </span>
      </div>
    </section>
  );
}

function placeholder({ goal, session }: View, forGoal: boolean): string {
  if (forGoal) return "What should be true when the work is done?";
  if (goal?.status === "blocked" || session?.prompts.some(({ acceptsText }) => acceptsText)) return "Answer the agent";
  return goal?.status === "active" ? "Steer the agent" : "Ask, or type /goal to set a goal";
}

function Picker({ icon, name, value, onClick }: { icon?: string; name: string; value: string; onClick: () => void }): JSX.Element {
  return (
    <button type="button" class="picker" aria-label={`${name}: ${value}`} title={`${name}: ${value}`} onClick={onClick}>
      {icon && <Icon name={icon} />}
      <span class="ellipsis">{value}</span>
      <Icon name="chevron-down" />
    </button>
  );
}
