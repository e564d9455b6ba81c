import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Criterion, CriterionSpec, Prompt, Proposal } from "../protocol.gen";
import { act, ask } from "./bridge";
import { Assertions, Result } from "./Criteria";
import type { CardDrafting } from "./draft";
import { pendingEdit } from "./edits";
import { Markdown } from "./Markdown";
import { Button, Card, Disclosure, Field, focusComposer, Icon, Inline, Link, Output, Warning } from "./parts";
import { fileKind, isScript, ProposalEditor } from "./ProposalEditor";
import { Trend } from "./Trend";

type Mode = "read" | "edit" | "rewrite";

interface Props {
  prompt: Prompt;
  proposal: Proposal;
  criteria: Criterion[];
  draft: CardDrafting;
}

/** Edits and words stay in sight in every mode, and go with an approval as with a rewrite. */
export function ApprovalCard({ prompt: { id: promptId, text }, proposal, criteria, draft }: Props): JSX.Element {
  const { text: feedback = "", change, submit } = draft;
  const edited = pendingEdit(proposal, draft.edited);
  const [mode, setMode] = useState<Mode>(feedback ? "rewrite" : "read");
  const form = useRef<HTMLDivElement>(null);
  const actions = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void (mode !== "read" && (mode === "edit" ? form : actions).current?.querySelector("textarea")?.focus()), [mode]);
  const decide = (decision: "approve" | "rewrite") => (): void => {
    submit(ask("approve", { promptId, decision, edited, feedback }));
    focusComposer();
  };
  // After a cancel nobody would read the words, so they are left to move to the composer.
  const cancel = (): void => (act("approve", { promptId, decision: "cancel" }), focusComposer());
  const approve = <Button primary label={edited ? "Approve edited criteria" : "Approve"} onClick={decide("approve")} />;
  const back = <Button label="Back" onClick={() => setMode("read")} />;
  return (
    <Card asks icon="checklist" title="Approve the criteria">
      <Markdown text={text} />
      <div class="stack" ref={form}>
        {mode === "edit" ? (
          <ProposalEditor proposal={draft.edited ?? proposal} onChange={(edited) => change({ edited })} />
        ) : (
          <Proposed proposal={edited ?? proposal} original={proposal} criteria={criteria} />
        )}
      </div>
      <div class="actions stack" ref={actions}>
        {edited && mode !== "edit" && (
          <p class="pending">
            <Icon name="edit" />
            <span>Your edits go with your answer. <Link onClick={() => change({ edited: undefined })}>Discard them</Link></span>
          </p>
        )}
        {(mode === "rewrite" || draft.text !== undefined) && (
          <Field
            label={mode === "rewrite" ? "What should change?" : "Your note, which goes with your answer"}
            value={feedback}
            onInput={(text) => change({ text })}
            onEnter={mode === "rewrite" ? decide("rewrite") : undefined}
          />
        )}
        <div class="buttons">
          {mode === "read" && (
            <>
              {approve}
              <Button label="Edit" onClick={() => setMode("edit")} />
              <Button label="Ask for a rewrite" onClick={() => setMode("rewrite")} />
              <Button label="Cancel" onClick={cancel} />
            </>
          )}
          {mode === "edit" && <>{approve}{back}</>}
          {mode === "rewrite" && <><Button primary label="Rewrite" onClick={decide("rewrite")} />{back}</>}
        </div>
      </div>
    </Card>
  );
}

function ProposedCriterion({ spec, tried }: { spec: CriterionSpec; tried: Criterion | undefined }): JSX.Element {
  const { title, check, measure, target } = spec;
  // What an old command did says nothing of an edited one.
  const same = tried?.check === check && tried.measure === measure && tried.target === target ? tried : undefined;
  const { baseline, flag } = same ?? {};
  const mark = !tried ? "added" : same?.title !== title && "edited";
  return (
    <li>
      <div class="text"><Inline text={title} /> {mark && <span class="tag">{mark}</span>}</div>
      {check || measure ? <Output text={measure ?? check} /> : <div class="faint">No check: the judge decides.</div>}
      {measure && (same ? <Trend criterion={same} /> : <div class="faint text">Target: {target}</div>)}
      {baseline && (
        <Disclosure
          open={baseline.state === "cant_run"}
          summary={<span class={flag ? "ellipsis wary" : "ellipsis"}>{flag ?? "Fails before the work"}</span>}
          body={() => <Result result={baseline} />}
        />
      )}
      {baseline?.state === "fail" && <Assertions result={baseline} />}
    </li>
  );
}

interface ProposedProps {
  proposal: Proposal;
  /** The proposal before the user's edits, and its criteria with their baselines. */
  original?: Proposal;
  criteria: Criterion[];
}

/** Everything that approval locks or allows. Commands are shown whole, since the user vouches for them. */
export function Proposed({ proposal, original = proposal, criteria }: ProposedProps): JSX.Element {
  const removed = original.criteria.filter(({ id }) => !proposal.criteria.some((kept) => kept.id === id));
  return (
    <>
      <ol class="proposed">
        {proposal.criteria.map((spec) => <ProposedCriterion key={spec.id} spec={spec} tried={criteria.find(({ id }) => id === spec.id)} />)}
      </ol>
      {removed.map(({ id, title }) => <p key={id} class="text faint"><del>{title}</del> <span class="tag">removed</span></p>)}
      {Object.entries(proposal.files ?? {}).map(([name, text]) => (
        <div key={name}>
          <h3>{fileKind(name)}{text !== original.files?.[name] && <> <span class="tag">edited</span></>}</h3>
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
