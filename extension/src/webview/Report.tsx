import type { JSX } from "preact";
import { Markdown } from "./Markdown";
import { Disclosure } from "./parts";

/** A report. Its one piece of HTML is the fold at its end, which becomes a disclosure. */
export function Report({ text }: { text: string }): JSX.Element {
  const [, shown = text, folded] = /^(.*?)\n<details><summary>Details<\/summary>\n(.*)<\/details>\s*$/s.exec(text) ?? [];
  return (
    <>
      <Markdown text={shown} />
      {folded && <Disclosure summary={<span>Details</span>} body={() => <Markdown text={folded} />} />}
    </>
  );
}
