import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ApproveParams, Criterion, Prompt, Proposal } from "../protocol.gen";
import { ask } from "./bridge";
import { Assertions, Result } from "./Criteria";
import type { CardDrafting } from "./draft";
import { Button, Card, Disclosure, Field, focusComposer, Icon, Output, Warning } from "./parts";
import { fileKind, isScript, ProposalEditor, tidy } from "./ProposalEditor";
import { Trend } from "./Trend";

type Mode = "read" | "edit" | "rewrite";

interface Props {
  prompt: Prompt;
  proposal: Proposal;
  criteria: Criterion[];
  draft: CardDrafting;
}

export function ApprovalCard({ prompt, proposal, criteria, draft }: Props): JSX.Element {
  const { text: feedback = "", edited = proposal, change, submit } = draft;
  const [mode, setMode] = useState<Mode>(draft.edited ? "edit" : feedback ? "rewrite" : "read");
  const form = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => form.current?.querySelector("textarea")?.focus(), [mode]);
  const decide = (params: ApproveParams): void => {
    submit(ask("approve", { ...params, promptId: prompt.id }));
    focusComposer();
  };
  const rewrite = (): void => decide({ decision: "rewrite", feedback });
  const back = <Button label="Back" onClick={() => setMode("read")} />;
  return (
    <Card asks icon="checklist" title="Approve the criteria">
      <p class="text">{prompt.text}</p>
      <div class="stack" ref={form}>
        {mode === "edit" ? (
          <ProposalEditor proposal={edited} onChange={(edited) => change({ edited })} />
        ) : (
          <Proposed proposal={proposal} criteria={criteria} />
        )}
        {mode === "rewrite" && (
          <Field label="What should change?" value={feedback} onInput={(text) => change({ text })} onEnter={rewrite} />
        )}
      </div>
      <div class="buttons">
        {mode === "read" && (
          <>
            <Button primary label="Approve" onClick={() => decide({ decision: "approve" })} />
            <Button label="Edit" onClick={() => setMode("edit")} />
            <Button label="Ask for a rewrite" onClick={() => setMode("rewrite")} />
            <Button label="Cancel" onClick={() => decide({ decision: "cancel" })} />
          </>
        )}
        {mode === "edit" && <><Button primary label="Approve edited criteria" onClick={() => decide({ edited: tidy(edited) })} />{back}</>}
        {mode === "rewrite" && <><Button primary label="Rewrite" onClick={rewrite} />{back}</>}
      </div>
    </Card>
  );
}

/** Everything that approval locks or allows. Commands are shown whole, since the user vouches for them. */
export function Proposed({ proposal, criteria }: { proposal: Proposal; criteria: Criterion[] }): JSX.Element {
  return (
    <>
      <ol class="proposed">
        {criteria.map(({ id, title, check, measure, flag, baseline }, i) => (
          <li key={id}>
            <div class="text">{title}</div>
            {check || measure ? <Output text={measure ?? check} /> : <div class="faint">No check: the judge decides.</div>}
            {measure && criteria[i] && <Trend criterion={criteria[i]} />}
            {baseline && (
              <Disclosure
                open={baseline.state === "cant_run"}
                summary={<span class={flag ? "ellipsis wary" : "ellipsis"}>{flag ?? "Fails before the work"}</span>}
                body={() => <Result result={baseline} />}
              />
            )}
            {baseline?.state === "fail" && <Assertions result={baseline} />}
          </li>
        ))}
      </ol>
      {Object.entries(proposal.files ?? {}).map(([name, text]) => (
        <div key={name}>
          <h3>{fileKind(name)}</h3>
          <Disclosure
            open={!isScript(name)}
            summary={<><Icon name={isScript(name) ? "file-code" : "beaker"} /><span class="ellipsis" title={name}>{name}</span></>}
            body={() => <Output text={text} />}
          />
        </div>
      ))}
      {Boolean(proposal.suite?.length) && (
        <div>
          <h3>The whole suite is run with</h3>
          {proposal.suite?.map((command) => (
            <Output text={command} />
          ))}
        </div>
      )}
      {Boolean(proposal.allowTestChanges?.length) && (
        <Warning text={`Approving lets the agent change what these tests expect: ${proposal.allowTestChanges?.join(", ")}`} />
      )}
    </>
  );
}
