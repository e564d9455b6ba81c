import type { JSX } from "preact";
import type { Aside } from "../messages";
import type { Finding, Health } from "../protocol.gen";
import { act } from "./bridge";
import { Card, focusComposer, Icon, Inline, Link, Output } from "./parts";
import { Report } from "./Report";
import { RewindCard } from "./RewindCard";
import { ShippedCard } from "./Ship";
import { AppliedCard, ConflictCard } from "./RunCards";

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
      return <AppliedCard {...aside} onClose={dismiss} />;
    case "conflict":
      return <ConflictCard {...aside} onClose={dismiss} />;
    case "shipped":
      return <ShippedCard commit={aside.commit} request={aside.request} onClose={dismiss} />;
    case "setup":
      return <Card icon="pulse" title="Setup" onClose={dismiss}><Findings findings={aside.setup.findings} /></Card>;
    case "warning":
      return <Card icon="warning" title="Warning" onClose={dismiss}><p class="text"><Inline text={aside.text} /></p></Card>;
    case "reply": {
      const text = aside.text.trimEnd();
      if (text.startsWith("diff --git ")) return <Card icon="diff" title="Diff" onClose={dismiss}><Output text={text} diff /></Card>;
      // Several lines may be a table, whose columns need even letters.
      return <Card icon="target" title="Goalpost" onClose={dismiss}><p class={text.includes("\n") ? "text code" : "text"}>{text}</p></Card>;
    }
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
          <span class="text"><b>{name}</b> <Inline text={text} /></span>
        </li>
      ))}
    </ul>
  );
}
