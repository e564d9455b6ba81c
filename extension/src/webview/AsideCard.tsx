import type { JSX } from "preact";
import type { Aside } from "../messages";
import type { Finding, Health } from "../protocol.gen";
import { act } from "./bridge";
import { Markdown } from "./Markdown";
import { Card, focusComposer, Icon, Link } from "./parts";
import { RewindCard } from "./RewindCard";

function dismiss(): void {
  act("dismiss");
  focusComposer();
}

export function AsideCard({ aside }: { aside: Aside }): JSX.Element {
  switch (aside.kind) {
    case "rewind":
      return <RewindCard key={aside.preview.tree} preview={aside.preview} onClose={dismiss} />;
    case "report":
      return (
        <Card icon="book" title="Report" onClose={dismiss}>
          <Markdown text={aside.report.markdown} />
          <div><Link onClick={() => act("openFile", aside.report.path)}>Open report.md</Link></div>
        </Card>
      );
    case "setup":
      return <Card icon="pulse" title="Setup" onClose={dismiss}><Findings findings={aside.setup.findings} /></Card>;
    case "warning":
      return <Card icon="warning" title="Warning" onClose={dismiss}><p class="text">{aside.text}</p></Card>;
    case "reply":
      return <Card icon="target" title="Goalpost" onClose={dismiss}><pre class="reply">{aside.text.trimEnd()}</pre></Card>;
  }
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
          <span class="text"><b>{name}</b> {text}</span>
        </li>
      ))}
    </ul>
  );
}
