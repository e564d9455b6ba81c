import type { JSX } from "preact";
import type { Applied, ChangeKind, Conflict } from "../protocol.gen";
import { count, isPartial, unchecked } from "../wording";
import { act } from "./bridge";
import { FileList, LongList } from "./FileList";
import { Button, Card, Icon, Link, Warning } from "./parts";

interface CardProps {
  checkout: string;
  onClose: () => void;
}

export function AppliedCard({ applied, verifying, checkout, onClose }: CardProps & { applied: Applied; verifying?: true }): JSX.Element {
  const { run: { goal }, files, notes = [], sessionId, already, merged } = applied;
  const paths = (kind: ChangeKind): string[] => files.filter((file) => file.kind === kind).map(({ path }) => path);
  // The session in the view may be the run's, whose root is its worktree.
  const open = (path: string): void => act("openFile", `${checkout}/${path}`);
  return (
    <Card icon="git-merge" title={already ? "Applied already" : `Applied ${count(files.length, "file")}`} onClose={onClose}>
      {isPartial(goal) && <Warning text={`${goal.label}\n${unchecked(goal)}`} />}
      {verifying && <p class="text"><Icon name="loading" /> Your files have changed since the run began. Verifying the merged files…</p>}
      {merged && (merged.ok ? <p class="text"><Icon name="check" tone="good" /> {merged.text}</p> : <Warning text={merged.text} />)}
      {merged?.output && <p class="text code">{merged.output}</p>}
      {notes.map((note) => <Warning text={note} />)}
      <FileList title="Changed" icon="diff-modified" paths={paths("modified")} onOpen={open} />
      <FileList title="Added" icon="diff-added" paths={paths("added")} onOpen={open} />
      <FileList title="Removed" icon="diff-removed" paths={paths("deleted")} />
      {sessionId && <div class="buttons"><Button label="Undo…" icon="discard" onClick={() => act("previewUnapply", sessionId)} /></div>}
    </Card>
  );
}

export function ConflictCard({ conflict, checkout, onClose }: CardProps & { conflict: Conflict }): JSX.Element {
  const row = ({ path, cause }: Conflict["files"][number]): JSX.Element => (
    <>
      <Icon name="warning" />
      <span class="text"><Link onClick={() => act("openConflict", conflict.root, checkout, path)}>{path}</Link> {cause}</span>
    </>
  );
  return (
    <Card icon="git-merge" title="The run conflicts with your files" onClose={onClose}>
      <p class="text">Nothing was changed. Undo one side’s change to each file, or save your merged version on both sides.</p>
      <LongList title={count(conflict.files.length, "file")} items={conflict.files} row={row} />
      <div class="buttons"><Button label="Apply again" icon="git-merge" onClick={() => act("applyRun", conflict.runId)} /></div>
    </Card>
  );
}
