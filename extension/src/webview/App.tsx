import type { JSX } from "preact";
import { cardKey, objectiveKey, type Draft } from "../messages";
import type { Prompt } from "../protocol.gen";
import { workerOf } from "../wording";
import { ApprovalCard } from "./ApprovalCard";
import { AsideCard } from "./AsideCard";
import { Banners } from "./Banners";
import { clearError, useCue, useView, type View } from "./bridge";
import { Composer } from "./Composer";
import { useDraft } from "./draft";
import { FramePanel } from "./Frame";
import { GoalControl } from "./GoalControl";
import { Icon, IconButton, Inline } from "./parts";
import { PromptCard } from "./PromptCard";
import { Transcript } from "./Transcript";
import { Unavailable, Welcome } from "./Welcome";

export function App({ draft: stored }: { draft: Draft }): JSX.Element {
  const view = useView();
  const { stage, setup, session, goal, aside } = view;
  const sessionId = session?.id ?? "";
  const prompts = [goal?.pending ?? [], session?.prompts ?? []].flat();
  const promptKeys = prompts.map((prompt) => cardKey(sessionId, prompt));
  const drafting = useDraft(stored, sessionId, goal ? [...promptKeys, objectiveKey(goal)] : promptKeys);
  useCue((cue) => {
    if (cue.to !== "composer") return;
    if (cue.goalMode) drafting.change({ goalMode: true });
    if (cue.attach) drafting.attach(cue.attach);
  });
  if (stage !== "ready" && !(stage === "starting" && setup)) return <Unavailable view={view} />;
  const card = (prompt: Prompt): JSX.Element => {
    const draft = drafting.card(cardKey(sessionId, prompt));
    if (!prompt.proposal || !goal) return <PromptCard key={prompt.id} prompt={prompt} goal={goal} draft={draft} />;
    return <ApprovalCard key={prompt.id} prompt={prompt} proposal={prompt.proposal} criteria={goal.criteria} draft={draft} />;
  };
  // The offer of a rewind is the one prompt that holds nothing up.
  const held = session?.prompts.some(({ kind }) => kind !== "rewind") ?? false;
  return (
    <>
      <Transcript
        key={session?.id}
        items={view.items}
        held={held}
        outdated={Boolean(goal?.outdated)}
        hasEarlier={view.hasEarlier}
        promptId={prompts[0]?.id}
        aside={aside}
      >
        {(!workerOf(view) || (!view.items.length && !goal && !aside)) && (
          <Welcome setup={setup} onSetGoal={() => drafting.change({ goalMode: true })} />
        )}
        {!prompts.length && <Activity view={view} />}
        {prompts.map(card)}
        {aside && <AsideCard aside={aside} />}
      </Transcript>
      <footer class="dock">
        <Banners view={view} />
        {goal ? (
          <GoalControl goal={goal} frame={session?.frame} asking={prompts.length > 0} edit={drafting.card(objectiveKey(goal))} />
        ) : (
          session && <FramePanel frame={session.frame} />
        )}
        {view.error && (
          <div class="message error" role="alert">
            <Icon name="error" />
            <span class="text"><Inline text={view.error} /></span>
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
      <Icon name={wait ? "clockface" : "loading~spin"} />
      <span>
        {wait ? `${wait.cause} (until ${new Date(wait.until).toLocaleTimeString()})` : `${goal?.phase ? goal.label : "Working"}…`}
      </span>
    </div>
  );
}
