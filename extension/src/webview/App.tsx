import type { JSX } from "preact";
import type { Draft } from "../messages";
import { goalIcon, oneLine } from "../wording";
import { ApprovalCard } from "./ApprovalCard";
import { AsideCard } from "./AsideCard";
import { act, clearError, useCue, useView, type View } from "./bridge";
import { Composer } from "./Composer";
import { useDraft } from "./draft";
import { FramePanel } from "./Frame";
import { GoalControl } from "./GoalControl";
import { Icon, IconButton } from "./parts";
import { PromptCard } from "./PromptCard";
import { Transcript } from "./Transcript";
import { Unavailable, Welcome } from "./Welcome";

export function App({ draft: stored }: { draft: Draft }): JSX.Element {
  const view = useView();
  const { stage, setup, session, goal, elsewhere, aside, error } = view;
  const prompts = [goal?.pending ?? [], session?.prompts ?? []].flat();
  const drafting = useDraft(stored, session?.id ?? "", prompts);
  useCue((cue) => {
    if (cue.to !== "composer") return;
    if (cue.goalMode) drafting.change({ goalMode: true });
    if (cue.attach) drafting.attach(cue.attach);
  });
  if (stage !== "ready" && !(stage === "starting" && setup)) return <Unavailable view={view} />;
  return (
    <>
      <Transcript key={session?.id} items={view.items} hasEarlier={view.hasEarlier} promptId={prompts[0]?.id} aside={aside}>
        {(!setup?.worker || (!view.items.length && !goal && !aside)) && (
          <Welcome setup={setup} onSetGoal={() => drafting.change({ goalMode: true })} />
        )}
        {!prompts.length && <Activity view={view} />}
        {prompts.map((prompt) =>
          prompt.proposal && goal ? (
            <ApprovalCard
              key={prompt.id}
              prompt={prompt}
              proposal={prompt.proposal}
              criteria={goal.criteria}
              draft={drafting.card(prompt)}
            />
          ) : (
            <PromptCard key={prompt.id} prompt={prompt} draft={drafting.card(prompt)} />
          ),
        )}
        {aside && <AsideCard aside={aside} />}
      </Transcript>
      <footer class="dock">
        {elsewhere && (
          <button class="elsewhere" title={elsewhere.label} onClick={() => act("showSession", elsewhere.sessionId)}>
            <Icon name={goalIcon(elsewhere)} />
            <span class="ellipsis">In another session: {oneLine(elsewhere.objective)}</span>
          </button>
        )}
        {goal ? (
          <GoalControl goal={goal} frame={session?.frame} asking={prompts.length > 0} />
        ) : (
          session && <FramePanel frame={session.frame} />
        )}
        {error && (
          <div class="message error" role="alert">
            <Icon name="error" />
            <span class="text">{error}</span>
            <IconButton icon="close" label="Dismiss the error" onClick={clearError} />
          </div>
        )}
        <Composer view={view} drafting={drafting} />
      </footer>
    </>
  );
}

/** Shows that work goes on, when no step in the conversation does. */
function Activity({ view: { session, goal, items } }: { view: View }): JSX.Element | null {
  const wait = session?.wait ?? goal?.wait;
  if (!wait && (!session?.busy || items.at(-1)?.tool?.state === "running")) return null;
  return (
    <div class="activity">
      <Icon name={wait ? "clock" : "loading~spin"} />
      <span>
        {wait ? `${wait.cause} (until ${new Date(wait.until).toLocaleTimeString()})` : `${goal?.phase ? goal.label : "Working"}…`}
      </span>
    </div>
  );
}
