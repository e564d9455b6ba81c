import type { JSX } from "preact";
import type { CriterionSpec, Proposal } from "../protocol.gen";
import { Field, IconButton, Link } from "./parts";

/** A proposal's scripts stay in the goal's folder. Its other files are tests. */
export function isScript(name: string): boolean {
  return name.startsWith("checks/");
}

export function fileKind(name: string): string {
  return isScript(name) ? "Script, kept with the goal" : "New test, which stays in the project";
}

export function ProposalEditor({ proposal, onChange }: { proposal: Proposal; onChange: (proposal: Proposal) => void }): JSX.Element {
  const { criteria, files = {}, suite = [], allowTestChanges = [] } = proposal;
  const change = (changes: Partial<Proposal>): void => onChange({ ...proposal, ...changes });
  const add = (kind: Partial<CriterionSpec>): void => {
    let n = criteria.length + 1;
    while (criteria.some(({ id }) => id.toLowerCase() === `c${n}`)) n++;
    change({ criteria: [...criteria, { id: `c${n}`, title: "", check: "", ...kind }] });
  };
  return (
    <>
      {criteria.map((criterion, i) => {
        const field = (name: keyof CriterionSpec, label: string, placeholder?: string): JSX.Element => (
          <Field
            code={name !== "title"}
            label={`${label} ${i + 1}`}
            placeholder={placeholder}
            value={criterion[name] ?? ""}
            onInput={(text) => change({ criteria: criteria.with(i, { ...criterion, [name]: text }) })}
          />
        );
        const measured = criterion.measure !== undefined;
        return (
          <div class="editable" key={criterion.id}>
            <IconButton icon="trash" label={`Remove criterion ${i + 1}`} onClick={() => change({ criteria: criteria.toSpliced(i, 1) })} />
            {field("title", "Criterion")}
            {!measured && field("check", "Check", "None: the judge decides")}
            {measured && field("measure", "Measure", "A command whose last line holds a number")}
            {measured && field("target", "Target", ">= 95, or <= 50% of the baseline")}
          </div>
        );
      })}
      <div><Link onClick={() => add({})}>Add a criterion</Link></div>
      <div><Link onClick={() => add({ measure: "" })}>Add a number to reach</Link></div>
      {Object.entries(files).map(([name, text]) => (
        <Field
          code
          key={name}
          label={`${fileKind(name)}: ${name}`}
          value={text}
          onInput={(text) => change({ files: { ...files, [name]: text } })}
        />
      ))}
      {[...suite, ""].map((command, i) => (
        <Field
          code
          key={i}
          label={`Suite command ${i + 1}`}
          placeholder={i ? "None" : "None: Goalpost finds the suite"}
          value={command}
          onInput={(text) => change({ suite: suite.toSpliced(i, 1, text) })}
        />
      ))}
      <Field
        code
        label="Tests whose expected values may change"
        placeholder="One glob a line"
        value={allowTestChanges.join("\n")}
        onInput={(text) => change({ allowTestChanges: text.split("\n") })}
      />
    </>
  );
}
