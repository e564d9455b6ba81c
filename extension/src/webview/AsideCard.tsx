import type { JSX } from "preact";
import type { Aside } from "../messages";
import type { Applied, ChangeKind, Finding, Health } from "../protocol.gen";
import { count, isPartial, unchecked } from "../wording";
import { act } from "./bridge";
import { FileList } from "./FileList";
import { Button, Card, focusComposer, Icon, Inline, Link, Warning } from "./parts";
import { Report } from "./Report";
import { RewindCard } from "./RewindCard";

function dismiss(): void {
  act("dismiss");
  focusComposer();
}

export function AsideCard({ aside }: { aside: Aside }): JSX.Element {
  switch (aside.kind) {
    case "rewind":
      return <RewindCard key={aside.preview.plan} preview={aside.preview} onClose={dismiss} />;
    case "report":
      return (
        <Card icon="book" title="Report" onClose={dismiss}>
          <div class="report"><Report text={aside.report.markdown} /></div>
          <div><Link onClick={() => act("openFile", aside.report.path)}>Open report.md</Link></div>
        </Card>
      );
    case "applied":
      return <AppliedCard applied={aside.applied} checkout={aside.checkout} />;
    case "setup":
      return <Card icon="pulse" title="Setup" onClose={dismiss}><Findings findings={aside.setup.findings} /></Card>;
    case "warning":
      return <Card icon="warning" title="Warning" onClose={dismiss}><p class="text"><Inline text={aside.text} /></p></Card>;
    case "reply": {
      const text = aside.text.trimEnd();
      // Several lines may be a table, whose columns need even letters.
      return <Card icon="target" title="Goalpost" onClose={dismiss}><p class={text.includes("\n") ? "text code" : "text"}>{text}</p></Card>;
    }
  }
}

function AppliedCard({ applied, checkout }: { applied: Applied; checkout: string }): JSX.Element {
  const { run: { goal }, files, notes = [], sessionId } = applied;
  const paths = (kind: ChangeKind): string[] => files.filter((file) => file.kind === kind).map(({ path }) => path);
  // The session in the view may be the run's, whose root is its worktree.
  const open = (path: string): void => act("openFile", `${checkout}/${path}`);
  return (
    <Card icon="git-merge" title={`Applied ${count(files.length, "file")}`} onClose={dismiss}>
      {isPartial(goal) && <Warning text={`${goal.label}\n${unchecked(goal)}`} />}
      {notes.map((note) => <Warning text={note} />)}
      <FileList title="Changed" icon="diff-modified" paths={paths("modified")} onOpen={open} />
      <FileList title="Added" icon="diff-added" paths={paths("added")} onOpen={open} />
      <FileList title="Removed" icon="diff-removed" paths={paths("deleted")} />
      {sessionId && <div class="buttons"><Button label="Undo…" icon="discard" onClick={() => act("previewUnapply", sessionId)} /></div>}
    </Card>
  );
}

const marks: Record<Health, { name: string; label: string; tone: string }> = {
  ok: { name: "check", label: "In order", tone: "good" },
  warning: { name: "warning", label: "Warning", tone: "wary" },
  missing: { name: "error", label: "Missing", tone: "bad" },
};

export function Findings({ findings }: { findings: Finding[] }): JSX.Element {
  return (
    <ul class="rows">
      {findings.map(({ name, health, text }) => (
        <li>
          <Icon {...marks[health]} />
          <span class="text"><b>{name}</b> <Inline text={text} /></span>
        </li>
      ))}
    </ul>
  );
}
