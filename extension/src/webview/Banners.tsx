import type { JSX } from "preact";
import type { ViewState } from "../messages";
import { goalIcon, oneLine } from "../wording";
import { act } from "./bridge";
import { focusComposer, Icon, IconButton, Link } from "./parts";

/** Single lines above the goal control, on goals other than the one that it shows. */
export function Banners({ view: { session, goal, elsewhere, dropped, partOf } }: { view: ViewState }): JSX.Element {
  return (
    <>
      {partOf && (!session || elsewhere) && (
        <p class="shared faint text">This folder is in the repository {partOf}, whose folders share their goals and sessions.</p>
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
