import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Commit, Goal, PullRequest } from "../protocol.gen";
import { count } from "../wording";
import { act, attempt } from "./bridge";
import { Button, Card, Warning } from "./parts";

/** The way out of a goal that holds. Unfinished work is committed from the command palette, which asks first. */
export function ShipButtons({ goal }: { goal: Goal }): JSX.Element | null {
  if (goal.status !== "complete" || goal.outdated) return null;
  return (
    <div class="buttons">
      <Button label="Commit" icon="git-commit" primary onClick={() => act("run", "commit")} />
      <Button label="Pull request…" icon="git-pull-request" onClick={() => act("run", "pullRequest")} />
    </div>
  );
}

/** What came of a commit, and of the pull request if one was asked for. */
export function ShippedCard({ commit, request, onClose }: { commit: Commit; request?: PullRequest; onClose: () => void }): JSX.Element {
  const [copied, setCopied] = useState(false);
  const { id, subject, branch, files, notes = [] } = commit;
  const committed = files.length ? `Committed ${count(files.length, "file")}` : "Already committed";
  const title = !request ? committed : request.opened ? "Pull request opened" : `Pushed to ${request.remote}`;
  const copy = (text: string): void => attempt(navigator.clipboard.writeText(text).then(() => setCopied(true)));
  return (
    <Card icon={request ? "git-pull-request" : "git-commit"} title={title} onClose={onClose}>
      <p class="text">{subject && `${subject} `}<span class="faint">{id.slice(0, 10)} on {branch || "a detached HEAD"}</span></p>
      {notes.map((note) => <Warning text={note} />)}
      {request && !request.opened && <Warning text={request.problem ?? "No pull request was opened, because gh is not installed."} />}
      {request && /^https?:\/\//.test(request.url) && (
        <p class="text">
          <a href={request.url} title={request.url}>{request.opened ? request.url : "Open the pull request in your browser"}</a>
        </p>
      )}
      {request && !request.opened && (
        <div class="buttons">
          <Button label={copied ? "Copied" : "Copy the report"} icon={copied ? "check" : "copy"} onClick={() => copy(request.body)} />
        </div>
      )}
    </Card>
  );
}
