import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SlashCommand } from "../protocol.gen";
import { ask, watch } from "./bridge";
import { isEnter } from "./parts";
import { preselected, suggestCommands, suggestFiles, wordAt, type Suggestion } from "./suggest";

export interface Completion {
  list: JSX.Element | null;
  /** The id of the highlighted option, for the text box. */
  activeId: string | undefined;
  /** Returns true if the key was meant for the list. */
  handle(event: KeyboardEvent): boolean;
}

/** Suggests slash commands and files for the word at the caret. `replace` gets the new text and caret. */
export function useCompletion(
  text: string,
  caret: number,
  commands: SlashCommand[],
  replace: (text: string, caret: number) => void,
): Completion {
  const [found, setFound] = useState<string[]>([]);
  const [moved, setMoved] = useState<{ text: string; index: number }>();
  const [closedAt, setClosedAt] = useState<string>();
  const searching = useRef(false);
  const word = closedAt === text ? undefined : wordAt(text, caret);
  const fileQuery = word?.kind === "file" ? word.query : undefined;

  useEffect(() => {
    let wanted = true;
    if (fileQuery === undefined) setFound([]);
    else watch(ask("findFiles", fileQuery, !searching.current).then((paths) => wanted && setFound(paths)));
    searching.current = fileQuery !== undefined;
    return () => void (wanted = false);
  }, [fileQuery]);
  useEffect(() => void (text.startsWith("/") && watch(ask("loadCommands"))), [text.startsWith("/")]);
  useEffect(() => void (closedAt !== text && setClosedAt(undefined)), [text]);

  const suggestions = !word ? [] : word.kind === "file" ? suggestFiles(found) : suggestCommands(commands, word.query);
  const index = moved?.text === text ? moved.index : word ? preselected(text, word) : -1;
  const active = suggestions[index];
  const activeId = active && `suggestion-${index}`;
  useLayoutEffect(() => document.getElementById(activeId ?? "")?.scrollIntoView({ block: "nearest" }), [activeId]);
  const [first] = suggestions;
  if (!word || !first) return { list: null, activeId, handle: () => false };

  const accept = ({ insert }: Suggestion): void =>
    replace(text.slice(0, word.start) + insert + text.slice(caret), word.start + insert.length);
  const move = (to: number): void => setMoved({ text, index: to < 0 ? suggestions.length - 1 : to % suggestions.length });
  const typedOut = active?.insert.trim() === text.trim() && word.kind === "command";
  const handle = (event: KeyboardEvent): boolean => {
    if (event.isComposing) return false;
    if (event.key === "ArrowDown") move(index + 1);
    else if (event.key === "ArrowUp") move(index - 1);
    else if (event.key === "Escape") setClosedAt(text);
    else if (event.key === "Tab" && !event.shiftKey && (active ?? first).insert !== text) accept(active ?? first);
    else if (isEnter(event) && active && !typedOut) accept(active);
    else return false;
    return true;
  };
  const list = (
    <ul
      id="suggestions"
      class="suggestions"
      role="listbox"
      aria-label="Suggestions"
      tabIndex={-1}
      onMouseDown={(event) => event.preventDefault()}
    >
      {suggestions.map((suggestion, i) => (
        <li
          id={`suggestion-${i}`}
          role="option"
          aria-selected={i === index}
          title={suggestion.description}
          onClick={() => accept(suggestion)}
        >
          <span>{suggestion.label} <i>{suggestion.hint}</i></span>
          <small class="ellipsis">{suggestion.description}</small>
          {!active && i === 0 && <kbd aria-hidden="true">Tab</kbd>}
        </li>
      ))}
    </ul>
  );
  return { list, activeId, handle };
}
