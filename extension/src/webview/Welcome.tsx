// What the view shows in place of a conversation.
import type { ComponentChildren, JSX } from "preact";
import { providers } from "../messages";
import type { Setup } from "../protocol.gen";
import { Findings } from "./AsideCard";
import { act, type View } from "./bridge";
import { Button, focusComposer, Icon, Link, Output } from "./parts";

function Splash({ icon, title, children }: { icon: string; title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="splash" aria-label={title}>
      <Icon name={icon} tone="emblem" />
      <h1>{title}</h1>
      {children}
    </section>
  );
}

/** Says why there is no server, and offers the way on. */
export function Unavailable({ view: { stage, failure, folder } }: { view: View }): JSX.Element {
  switch (stage) {
    case "noFolder":
      return (
        <Splash icon="folder-opened" title="Open a folder">
          <p>Goalpost works on the files of a project.</p>
          <Button primary label="Open Folder" onClick={() => act("run", "openFolder")} />
        </Splash>
      );
    case "untrusted":
      return (
        <Splash icon="workspace-untrusted" title="This workspace is not trusted">
          <p>Goalpost runs commands in your project, so it does nothing in Restricted Mode.</p>
          <Button primary label="Manage Workspace Trust" onClick={() => act("run", "manageTrust")} />
        </Splash>
      );
    case "failed":
      return (
        <Splash icon="debug-disconnect" title="The server is not running">
          <Output text={failure} />
          <Button primary label="Restart Server" onClick={() => act("run", "restartServer")} />
          {folder && <Button label="Choose Another Folder" onClick={() => act("run", "chooseFolder")} />}
          <p>
            <Link onClick={() => act("run", "showLog")}>Show the log</Link> ·{" "}
            <Link onClick={() => act("run", "openSettings")}>Settings</Link>
          </p>
        </Splash>
      );
    default:
      return <div class="splash"><Icon name="loading~spin" label="Starting" /></div>;
  }
}

export function Welcome({ setup, onSetGoal }: { setup: Setup | null; onSetGoal: () => void }): JSX.Element {
  const tour = <Link onClick={() => act("run", "openWalkthrough")}>How Goalpost works</Link>;
  // The choices below are this view's way to mend a missing model. Any other fault may be why there is none.
  const faults = <Findings findings={setup?.findings.filter(({ name, health }) => health === "missing" && name !== "model") ?? []} />;
  if (!setup?.worker) {
    return (
      <Splash icon="target" title="Who does the work?">
        <p>Choose a model or an agent to get started.</p>
        {faults}
        {providers.map(({ provider, icon, name, hint }) => (
          <button class="choice" onClick={() => act("run", "chooseModel", provider)}>
            <Icon name={icon} />
            <span>{name} <small>{hint}</small></span>
          </button>
        ))}
        <p>{tour}</p>
      </Splash>
    );
  }
  return (
    <Splash icon="target" title="What should be true?">
      <p>Set a goal, and the agent works until the checks pass. It cannot move the goalposts.</p>
      <Button primary label="Set a goal" onClick={() => (onSetGoal(), focusComposer())} />
      <p><kbd>/</kbd> commands <kbd>@</kbd> files <kbd>!</kbd> shell</p>
      <p>{tour}</p>
      {faults}
    </Splash>
  );
}
