import type { JSX } from "preact";
import type { Frame, FrameItemState } from "../protocol.gen";
import { Disclosure, Icon } from "./parts";

const marks: Record<FrameItemState, { name: string; label: string; tone: string }> = {
  open: { name: "circle-large", label: "Open", tone: "faint" },
  done: { name: "pass", label: "Done", tone: "good" },
  withdrawn: { name: "circle-slash", label: "Withdrawn", tone: "faint" },
};

/** The frame of a session that has no goal, once it holds more than the user's own message. */
export function FramePanel({ frame }: { frame: Frame }): JSX.Element | null {
  if (!frame.subgoal && !frame.constraints.length && !frame.items.length) return null;
  const done = frame.items.filter(({ state }) => state !== "open").length;
  const summary = (
    <>
      <Icon name="list-tree" />
      <span class="ellipsis">Task frame {frame.items.length > 0 && <span class="faint">{done}/{frame.items.length}</span>}</span>
    </>
  );
  return (
    <section class="panel" aria-label="Task frame">
      <Disclosure summary={summary} body={() => <div class="stack scroll"><FrameBody frame={frame} /></div>} />
    </section>
  );
}

/** `ofGoal` leaves out what the goal control shows already: the objective and the criteria. */
export function FrameBody({ frame, ofGoal }: { frame: Frame; ofGoal?: boolean }): JSX.Element {
  const items = frame.items.filter(({ criterion }) => !(ofGoal && criterion));
  return (
    <>
      {!ofGoal && frame.goal && <p class="text">{frame.goal}</p>}
      {frame.subgoal && <div><h3>Now</h3><p class="text">{frame.subgoal}</p></div>}
      {frame.constraints.length > 0 && (
        <div>
          <h3>Constraints</h3>
          <ul class="rows">{frame.constraints.map(({ quote }) => <li><Icon name="lock" /><q class="text">{quote}</q></li>)}</ul>
        </div>
      )}
      {items.length > 0 && (
        <div>
          <h3>To-dos</h3>
          <ul class="rows">
            {items.map(({ id, title, state, reason }) => (
              <li key={id}>
                <Icon {...marks[state]} />
                <span class="text">
                  {title} {reason && <span class="faint">({reason})</span>}
                </span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}
