import type { JSX } from "preact";
import type { Prompt, PromptKind } from "../protocol.gen";
import { ask } from "./bridge";
import type { CardDrafting } from "./draft";
import { Button, Card, Field, focusComposer, Output } from "./parts";

const headings: Record<PromptKind, [icon: string, title: string]> = {
  approval: ["checklist", "Approve the criteria"],
  question: ["question", "Question"],
  criteriaProblem: ["warning", "A problem with the criteria"],
  testChange: ["beaker", "The old tests do not hold"],
  permission: ["shield", "Permission"],
  rewind: ["discard", "Rewind this turn?"],
};

/** Any prompt but an approval. The choices are the server's. */
export function PromptCard({ prompt, draft: { text = "", change, submit } }: { prompt: Prompt; draft: CardDrafting }): JSX.Element {
  const [icon, title] = headings[prompt.kind];
  const written = text.trim() !== "";
  const answer = (choice?: string): void => {
    submit(ask("answer", { promptId: prompt.id, choice, text }));
    focusComposer();
  };
  // Words are the usual answer to a question, and an extra with any other prompt.
  const offersAnswer = prompt.acceptsText && (written || prompt.kind === "question");
  return (
    <Card asks icon={icon} title={title}>
      <p class="text">{prompt.text}</p>
      {prompt.detail && <Output text={prompt.detail} diff={prompt.kind === "testChange"} />}
      {prompt.acceptsText && (
        <Field label="Your answer" value={text} onInput={(text) => change({ text })} onEnter={() => written && answer()} />
      )}
      <div class="buttons">
        {offersAnswer && <Button primary label="Answer" disabled={!written} onClick={() => answer()} />}
        {prompt.choices.map(({ id, label }, i) => (
          <Button key={id} primary={i === 0 && !offersAnswer && prompt.kind !== "testChange"} label={label} onClick={() => answer(id)} />
        ))}
      </div>
    </Card>
  );
}
