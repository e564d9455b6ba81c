import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Frame, Goal } from "../protocol.gen";
import { dotted, goalIcon, isPartial, oneLine, score, unchecked } from "../wording";
import { act, useCue } from "./bridge";
import { Criteria } from "./Criteria";
import type { CardDrafting } from "./draft";
import { GoalDetails } from "./GoalDetails";
import { ObjectiveEditor } from "./ObjectiveEditor";
import { Button, focusComposer, Icon, IconButton, Inline } from "./parts";
import { ShipButtons } from "./Ship";

const controls = {
  active: { command: "pause", label: "Pause", icon: "debug-pause" },
  paused: { command: "resume", label: "Resume", icon: "play" },
  blocked: { command: "resume", label: "Resume", icon: "play" },
  complete: { command: "restartGoal", label: "Restart goal", icon: "debug-restart" },
} as const;

/** A longer reason would push out the next step. The conversation has all of it. */
const maxReason = 110;

interface Props {
  goal: Goal;
  frame: Frame | undefined;
  /** A card is asking something. It gets the room, and says the reason itself. */
  asking: boolean;
  /** The objective as it is being edited. */
  edit: CardDrafting;
}

/** The goal's status and controls, above the composer. */
export function GoalControl({ goal, frame, asking, edit }: Props): JSX.Element {
  const [expanded, setExpanded] = useState(false);
  const buttons = useRef<HTMLDivElement>(null);
  const beginEdit = (): void => edit.change({ text: edit.text ?? goal.objective });
  useCue(({ to }) => (to === "objective" ? beginEdit() : to === "controls" && buttons.current?.querySelector("button")?.focus()));
  if (edit.text !== undefined) return <ObjectiveEditor objective={goal.objective} edit={edit} />;
  const { command, label, icon } = controls[goal.status];
  const reason = (!asking && goal.reason?.text) || "";
  const standing = goal.outdated ? "outdated" : isPartial(goal) ? "partial" : goal.status;
  return (
    <section class={`panel goal ${standing}${asking && !expanded ? " asking" : ""}`} aria-label="Goal">
      <button type="button" class="heading" aria-expanded={expanded} title="Goal details" onClick={() => setExpanded(!expanded)}>
        <Icon name={goalIcon(goal)} tone="standing" />
        <span class="label" role="status">{goal.label}</span>
        <span class="faint ellipsis">
          {dotted(score(goal), goal.iteration > 0 && `iteration ${goal.iteration}`, goal.background && "background")}
        </span>
        <Icon name={expanded ? "chevron-down" : "chevron-up"} />
      </button>
      <div class={expanded ? "scroll expanded" : "scroll"}>
        {goal.outdated && <p class="unchecked bad text"><Inline text={goal.outdated} /></p>}
        {unchecked(goal) && <p class="unchecked wary text"><Inline text={unchecked(goal)} /></p>}
        {goal.unreviewed && <p class="unchecked wary text">{goal.unreviewed}</p>}
        <div class="objective">
          <p class={expanded ? "text" : "ellipsis"} title={expanded ? undefined : oneLine(goal.objective, 300)}>{goal.objective}</p>
          <IconButton icon="edit" label="Edit the objective" onClick={beginEdit} />
        </div>
        {(expanded || !asking) && goal.criteria.length > 0 && <Criteria criteria={goal.criteria} />}
        {expanded && <GoalDetails goal={goal} frame={frame} />}
      </div>
      <p class="line text" title={`${reason} ${goal.nextStep}`.trim()}>
        <Inline text={`${oneLine(reason, maxReason)} ${goal.nextStep}`.trim()} />
      </p>
      <ShipButtons goal={goal} />
      <div class="buttons" ref={buttons}>
        <Button
          label={label}
          icon={icon}
          primary={command === "resume" && !asking}
          disabled={goal.phase === "pausing"}
          onClick={() => act("run", command)}
        />
        <Button label="Clear goal" onClick={() => (act("run", "clear"), focusComposer())} />
        <span class="tools">
          {goal.status !== "active" && goal.criteria.length > 0 && (
            <IconButton icon="beaker" label="Verify now" onClick={() => act("run", "verify")} />
          )}
          {goal.status !== "active" && <IconButton icon="book" label="Show the report" onClick={() => act("run", "showReport")} />}
          {goal.baselineTree && <IconButton icon="diff-multiple" label="Show the changes" onClick={() => act("run", "showChanges")} />}
        </span>
      </div>
    </section>
  );
}
