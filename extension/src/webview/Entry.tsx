import { Component, type JSX } from "preact";
import type { Item, ToolStep } from "../protocol.gen";
import { baseName } from "../wording";
import { act } from "./bridge";
import { Chip } from "./Chip";
import { Markdown } from "./Markdown";
import { Disclosure, Icon, Inline, Link, Output } from "./parts";
import { Report } from "./Report";

interface Props {
  item: Item;
  /** The item is a step that waits for the user's answer. */
  held?: boolean;
  /** The item is a report, and the goal has since stopped holding. */
  outdated?: boolean;
}

/** One item of the conversation. It is drawn again only when it changes. */
export class Entry extends Component<Props> {
  override shouldComponentUpdate({ item, held, outdated }: Props): boolean {
    return item !== this.props.item || held !== this.props.held || outdated !== this.props.outdated;
  }

  render({ item: { kind, text = "", tool, attachments, waiting }, held, outdated }: Props): JSX.Element | null {
    if (tool) return <Step step={tool} held={held} />;
    if (!text && !attachments?.length) return null;
    switch (kind) {
      case "user":
        return (
          <article class={waiting ? "entry user waiting" : "entry user"} aria-label="You">
            {text && <div class="text">{text}</div>}
            {attachments && <div class="chips">{attachments.map(({ name, path }) => <Chip name={name} path={path} />)}</div>}
            {waiting && <div class="mark"><Icon name="clockface" />Waiting for the agent</div>}
          </article>
        );
      case "assistant":
        return <article class="entry" aria-label="Agent"><Markdown text={text} /></article>;
      case "thinking":
        return (
          <article class="entry" aria-label="Thinking">
            <Disclosure
              summary={<><Icon name="lightbulb" /><span class="ellipsis faint">{text.split("\n", 1).join().replaceAll("**", "")}</span></>}
              body={() => <Markdown text={text} />}
            />
          </article>
        );
      case "report":
        return (
          <article class="entry report" aria-label="Report">
            <Disclosure
              summary={<><Icon name="book" /><span class="ellipsis">Report</span>{outdated && <span class="mark bad">out of date</span>}</>}
              body={() => <Report text={text} />}
            />
          </article>
        );
      default:
        return (
          <div class={`entry message ${kind}`}>
            {kind === "warning" ? <Icon name="warning" label="Warning" /> : <Icon name="target" />}
            <span class="text"><Inline text={text} /></span>
          </div>
        );
    }
  }
}

const tools: Record<string, [icon: string, verb: string]> = {
  read: ["file", "Read"],
  write: ["new-file", "Write"],
  edit: ["edit", "Edit"],
  bash: ["terminal", "Run"],
  search: ["search", "Search"],
  todo: ["checklist", "To-do"],
  task: ["type-hierarchy-sub", "Delegate"],
  question: ["question", "Ask"],
  goal_criteria: ["target", "Propose"],
  goal_report: ["target", "Report"],
};

function Step({ step: { name, title, state, path, output, delegated }, held }: { step: ToolStep; held?: boolean }): JSX.Element {
  const [icon, verb] = Object.hasOwn(tools, name) ? tools[name]! : ["tools", name];
  const summary = (
    <>
      {state === "done" && <Icon name={icon} />}
      {state === "running" && (held ? <Icon name="clockface" label="Waiting for you" /> : <Icon name="loading~spin" label="Running" />)}
      {state === "interrupted" && <Icon name="debug-disconnect" label="Interrupted" tone="wary" />}
      {state === "failed" && <Icon name="error" label="Failed" tone="bad" />}
      {state === "refused" && <Icon name="circle-slash" label="Refused" tone="wary" />}
      <span class="ellipsis" title={title}>
        {verb} <span class={name === "bash" ? "subject code" : "subject"}>{title}</span>
      </span>
      {state === "interrupted" && <span class="mark wary" aria-hidden="true">interrupted</span>}
    </>
  );
  const body = (): JSX.Element => (
    <>
      {name === "bash" ? (
        <Output text={`$ ${title}\n${output ?? ""}`} />
      ) : (
        <Output text={output || title} diff={name === "edit" && state === "done"} />
      )}
      {path && <Link onClick={() => act("openFile", path)}>Open {baseName(path)}</Link>}
    </>
  );
  return <div class={delegated ? "entry step delegated" : "entry step"}><Disclosure summary={summary} body={body} /></div>;
}
