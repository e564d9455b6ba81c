import type { JSX } from "preact";
import type { Frame, Goal } from "../protocol.gen";
import { count, dotted, duration, unverified } from "../wording";
import { act } from "./bridge";
import { Chip } from "./Chip";
import { FileList, LongList } from "./FileList";
import { FrameBody } from "./Frame";
import { Icon } from "./parts";

export function GoalDetails({ goal, frame }: { goal: Goal; frame: Frame | undefined }): JSX.Element {
  const { attachments, facts, verdict, testChanges, unverifiedFiles, baselineTree } = goal;
  const open = (path: string): void => (baselineTree ? act("openDiff", path, baselineTree) : act("openFile", path));
  return (
    <div class="stack details">
      {attachments.length > 0 && <div class="chips">{attachments.map(({ name, path }) => <Chip name={name} path={path} />)}</div>}
      <LongList
        title="Still to be put right"
        items={facts}
        row={(fact) => (
          <>
            <Icon name="warning" tone="wary" />
            <span class="text">{fact}</span>
          </>
        )}
      />
      {verdict && (
        <div>
          <h3>The judge: {verdict.answer === "none" ? "no usable answer" : verdict.answer.replaceAll("_", " ")}</h3>
          <p class="text">{verdict.reason}</p>
        </div>
      )}
      <FileList title={unverified(unverifiedFiles.length, goal)} icon="target" paths={unverifiedFiles} onOpen={open} />
      <LongList
        title="Changes to existing tests"
        items={testChanges}
        row={({ path, test, detail, message, weakens, allowed }) => (
          <>
            {weakens && !allowed ? <Icon name="warning" label="No longer holds" tone="wary" /> : <Icon name="beaker" />}
            <span class="text" title={message}>{dotted(path, test, detail, allowed && "allowed")}</span>
          </>
        )}
      />
      {frame && <FrameBody frame={frame} ofGoal />}
      {goal.history.length > 0 && goal.criteria.some(({ measure }) => !measure) && <Chart goal={goal} />}
      <Spending goal={goal} />
    </div>
  );
}

const maxBars = 30;

/** Passing criteria by iteration. An iteration with no progress is drawn faint. */
function Chart({ goal: { history, criteria } }: { goal: Goal }): JSX.Element {
  const rows = history.slice(-maxBars);
  return (
    <div>
      <h3>Passing by iteration</h3>
      <div
        class="chart"
        role="img"
        aria-label={`Passing criteria by iteration: ${rows.map(({ passing }) => passing).join(", ")} of ${criteria.length}`}
      >
        {rows.map(({ iteration, passing, progress }) => (
          <div
            key={iteration}
            class={progress ? "" : "stale"}
            title={`Iteration ${iteration}: ${passing}/${criteria.length}${progress ? "" : ", no progress"}`}
          >
            <div style={{ height: `${(100 * passing) / criteria.length}%` }} />
          </div>
        ))}
      </div>
    </div>
  );
}

const dollars = (n: number): string => `$${n.toFixed(2)}`;
const compact = (n: number): string => n.toLocaleString("en", { notation: "compact" });

function Spending({ goal: { used, limits, usage, worker } }: { goal: Goal }): JSX.Element {
  const priced = !usage.unpriced || usage.costUsd > 0;
  return (
    <div>
      <h3>Since the last start or resume</h3>
      <div class="meters">
        <Meter name="Iterations" used={used.iterations} limit={limits.maxIterations} format={String} />
        <Meter name="Time" used={used.seconds} limit={limits.maxMinutes * 60} format={duration} />
        {priced && <Meter name="Cost" used={used.costUsd} limit={limits.maxCostUsd} format={dollars} />}
        <Meter name="Tokens" used={used.tokens} limit={limits.maxTokens} format={compact} />
      </div>
      <p class="faint text">
        In all:{" "}
        {dotted(
          count(usage.requests, "request"),
          duration(usage.seconds),
          priced ? dollars(usage.costUsd) : "price unknown",
          usage.estimated && "tokens estimated",
          worker,
        )}
      </p>
    </div>
  );
}

function Meter({ name, used, limit, format }: { name: string; used: number; limit: number; format: (n: number) => string }): JSX.Element {
  return (
    <>
      <span>{name}</span>
      {limit > 0 ? <progress aria-label={name} class={used >= 0.8 * limit ? "wary" : ""} value={used} max={limit} /> : <span />}
      <span class="amount">{format(used)}{limit > 0 && <span class="faint"> / {format(limit)}</span>}</span>
    </>
  );
}
