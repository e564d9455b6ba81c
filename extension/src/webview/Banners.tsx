import type { JSX } from "preact";
import type { ViewState } from "../messages";
import { goalIcon, oneLine } from "../wording";
import { act } from "./bridge";
import { focusComposer, Icon, IconButton, Link } from "./parts";

/** Single lines above the goal control, on goals other than the one that it shows. */
export function Banners({ view }: { view: Pick<ViewState, "goal" | "elsewhere" | "dropped" | "partOf"> }): JSX.Element {
  const { goal, elsewhere, dropped, partOf } = view;
  return (
    <>
      {partOf && (
        <p class="shared faint text">This folder shares its goals and sessions with the rest of {partOf}.</p>
      )}
      {elsewhere && (
        <button class="banner" title={elsewhere.label} onClick={() => act("showSession", elsewhere.sessionId)}>
          <Icon name={goalIcon(elsewhere)} />
          <span class="ellipsis">In another session: {oneLine(elsewhere.objective)}</span>
        </button>
      )}
      {dropped && (
        <div class="banner" role="status">
          <span class="ellipsis" title={oneLine(dropped.objective, 300)}>
            {goal ? "Replaced" : "Cleared"}: {oneLine(dropped.objective)}
          </span>
          <Link onClick={() => (act("run", "undoGoal"), focusComposer())}>Undo</Link>
          <IconButton icon="close" label="Dismiss" onClick={() => (act("dismissUndo"), focusComposer())} />
        </div>
      )}
    </>
  );
}
