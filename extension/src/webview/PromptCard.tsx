import type { JSX } from "preact";
import type { Goal, Prompt, PromptKind } from "../protocol.gen";
import { count } from "../wording";
import { act, ask } from "./bridge";
import type { CardDrafting } from "./draft";
import { FileList } from "./FileList";
import { Markdown } from "./Markdown";
import { Button, Card, Field, focusComposer, Output } from "./parts";

const headings: Record<PromptKind, [icon: string, title: string]> = {
  approval: ["checklist", "Approve the criteria"],
  question: ["question", "Question"],
  criteriaProblem: ["warning", "A problem with the criteria"],
  testChange: ["beaker", "The old tests do not hold"],
  permission: ["shield", "Permission"],
  rewind: ["discard", "Rewind this turn?"],
};

interface Props {
  prompt: Prompt;
  goal: Goal | null;
  draft: CardDrafting;
}

/** Any prompt but an approval. The choices are the server's, and what was typed goes with whichever is pressed. */
export function PromptCard({ prompt, goal, draft: { text = "", change, submit } }: Props): JSX.Element {
  const [icon, title] = headings[prompt.kind];
  const written = text.trim() !== "";
  const answer = (choice?: string): void => {
    // After a stop nobody would read the words, so they are left to move to the composer.
    if (choice === "stop") act("answer", { promptId: prompt.id, choice });
    else submit(ask("answer", { promptId: prompt.id, choice, text }));
    focusComposer();
  };
  // Words are the usual answer to a question, and an extra with any other prompt.
  const offersAnswer = prompt.acceptsText && (written || prompt.kind === "question");
  return (
    <Card asks icon={icon} title={title}>
      {/* A permission quotes a command, in which every character counts. */}
      {prompt.kind === "permission" ? <p class="text">{prompt.text}</p> : <Markdown text={prompt.text} />}
      {prompt.detail && (prompt.kind === "testChange" ? <TestDiff diff={prompt.detail} goal={goal} /> : <Output text={prompt.detail} />)}
      <div class="actions stack">
        {prompt.acceptsText && (
          <Field label="Your answer" value={text} onInput={(text) => change({ text })} onEnter={() => written && answer()} />
        )}
        <div class="buttons">
          {offersAnswer && <Button primary label="Answer" disabled={!written} onClick={() => answer()} />}
          {prompt.choices.map(({ id, label }, i) => (
            <Button key={id} primary={i === 0 && !offersAnswer && prompt.kind !== "testChange"} label={label} onClick={() => answer(id)} />
          ))}
        </div>
      </div>
    </Card>
  );
}

const maxDiffLines = 20;

/** A long diff is only begun on the card. The diff editor has all of each file. */
function TestDiff({ diff, goal }: { diff: string; goal: Goal | null }): JSX.Element {
  const tree = goal?.baselineTree;
  const paths = [...new Set(goal?.testChanges.map(({ path }) => path))].filter((path) => path && diff.includes(`/${path}`));
  if (!tree || !paths.length) return <Output text={diff} diff />;
  const lines = diff.trimEnd().split("\n");
  const shown = lines.length > maxDiffLines ? lines.slice(0, maxDiffLines / 2) : lines;
  const rest = lines.length - shown.length;
  return (
    <>
      <Output text={shown.join("\n")} diff />
      <FileList
        title={rest ? `${count(rest, "more line")} in the diff editor` : "In the diff editor"}
        icon="diff"
        paths={paths}
        onOpen={(path) => act("openDiff", path, tree)}
      />
    </>
  );
}
