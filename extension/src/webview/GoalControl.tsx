import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Frame, Goal } from "../protocol.gen";
import { dotted, goalIcon, isPartial, oneLine, score, unchecked } from "../wording";
import { act, useCue } from "./bridge";
import { Criteria } from "./Criteria";
import { GoalDetails } from "./GoalDetails";
import { Button, focusComposer, Icon, IconButton } from "./parts";

const controls = {
  active: { command: "pause", label: "Pause", icon: "debug-pause" },
  paused: { command: "resume", label: "Resume", icon: "play" },
  blocked: { command: "resume", label: "Resume", icon: "play" },
  complete: { command: "restartGoal", label: "Restart goal", icon: "debug-restart" },
} as const;

/** A longer reason would push out the next step. The conversation has all of it. */
const maxReason = 110;

/** The goal's status and controls, above the composer. While a card is `asking`, it gets the room and says the reason itself. */
export function GoalControl({ goal, frame, asking }: { goal: Goal; frame: Frame | undefined; asking: boolean }): JSX.Element {
  const [expanded, setExpanded] = useState(false);
  const buttons = useRef<HTMLDivElement>(null);
  useCue(({ to }) => to === "controls" && buttons.current?.querySelector("button")?.focus());
  const { command, label, icon } = controls[goal.status];
  const reason = (!asking && goal.reason?.text) || "";
  return (
    <section class={`panel goal ${isPartial(goal) ? "partial" : goal.status}`} aria-label="Goal">
      <button type="button" class="heading" aria-expanded={expanded} title="Goal details" onClick={() => setExpanded(!expanded)}>
        <Icon name={goalIcon(goal)} tone="standing" />
        <span class="label" role="status">{goal.label}</span>
        <span class="faint ellipsis">
          {dotted(score(goal), goal.iteration > 0 && `iteration ${goal.iteration}`, goal.background && "background")}
        </span>
        <Icon name={expanded ? "chevron-down" : "chevron-up"} />
      </button>
      <div class={expanded ? "scroll expanded" : "scroll"}>
        {unchecked(goal) && <p class="unchecked wary text">{unchecked(goal)}</p>}
        <p class={expanded ? "objective text" : "objective ellipsis"} title={expanded ? undefined : oneLine(goal.objective, 300)}>
          {goal.objective}
        </p>
        {(expanded || !asking) && goal.criteria.length > 0 && <Criteria criteria={goal.criteria} />}
        {expanded && <GoalDetails goal={goal} frame={frame} />}
      </div>
      <p class="line text" title={`${reason} ${goal.nextStep}`.trim()}>{`${oneLine(reason, maxReason)} ${goal.nextStep}`.trim()}</p>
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
