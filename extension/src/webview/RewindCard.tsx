import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RewindPreview, SkippedFile } from "../protocol.gen";
import { act, ask, attempt } from "./bridge";
import { LongList } from "./FileList";
import { Button, Card, focusComposer, Icon, Link } from "./parts";

/** What a rewind would do. Nothing has changed until one of its buttons is pressed. */
export function RewindCard({ preview, onClose }: { preview: RewindPreview; onClose: () => void }): JSX.Element {
  const { number, tree, plan, revert, remove, restore, userFiles, unsureFiles = [], skipped } = preview;
  // The user's files begin unticked and the unsure ones ticked. These are the ones that were clicked.
  const [flipped, setFlipped] = useState<string[]>([]);
  // A second rewind would become the one that undo reverses.
  const [rewinding, setRewinding] = useState(false);
  const undo = number === 0;
  const unsure = new Set(unsureFiles);
  const ignored = new Set(preview.ignored);
  const rewind = (files: boolean, conversation: boolean): void => {
    const include = flipped.filter((path) => !unsure.has(path));
    const exclude = flipped.filter((path) => unsure.has(path));
    setRewinding(true);
    attempt(ask("rewind", { number, undo, files, conversation, include, exclude, plan }).finally(() => setRewinding(false)));
    focusComposer();
  };
  const flip = (path: string): void => setFlipped(flipped.includes(path) ? flipped.filter((other) => other !== path) : [...flipped, path]);
  // An ignored file may hold secrets, so it has no diff.
  const name = (path: string): JSX.Element =>
    ignored.has(path) ? <span class="text">{path}</span> : <Link onClick={() => act("openDiff", path, tree)}>{path}</Link>;
  const known = (title: string, icon: string, paths: string[]): JSX.Element => (
    <LongList title={title} items={paths.filter((path) => !unsure.has(path))} row={(path) => <><Icon name={icon} />{name(path)}</>} />
  );
  const choice = (path: string): JSX.Element => (
    <>
      <input
        type="checkbox"
        aria-label={`Rewind ${path} too`}
        checked={unsure.has(path) !== flipped.includes(path)}
        onChange={() => flip(path)}
      />
      {name(path)}
    </>
  );
  const why = ({ path, cause }: SkippedFile): JSX.Element => <span class="text">{path}: {cause}</span>;
  return (
    <Card asks icon="discard" title={undo ? "Undo the last rewind" : `Rewind to checkpoint ${number}`} onClose={onClose}>
      {preview.outdated && <p>Nothing was rewound, since the files changed after the preview. This is what a rewind would do now.</p>}
      {preview.interrupted && <p>This rewind was cut short. Rewinding finishes it.</p>}
      {revert.length + remove.length + restore.length === 0 && <p class="faint">None of the agent's files would change.</p>}
      {known("Revert", "diff-modified", revert)}
      {known("Remove", "diff-removed", remove)}
      {known("Bring back", "diff-added", restore)}
      <LongList title="Changed while the agent ran: untick any that are yours" items={unsureFiles} row={choice} />
      <LongList title="Your own changes, kept unless ticked" items={userFiles} row={choice} />
      <LongList title="Left alone" items={skipped.filter(({ lost }) => !lost)} row={why} />
      <LongList title="Cannot be brought back" items={skipped.filter(({ lost }) => lost)} row={why} />
      <div class="actions buttons">
        <Button primary label={undo ? "Undo rewind" : "Rewind both"} disabled={rewinding} onClick={() => rewind(false, false)} />
        {!undo && <Button label="Files only" disabled={rewinding} onClick={() => rewind(true, false)} />}
        {!undo && <Button label="Conversation only" disabled={rewinding} onClick={() => rewind(false, true)} />}
      </div>
    </Card>
  );
}
