// The server's sentences are stored once for every client, and name the command line's way on. Here they get the editor's.

const command = (title: string): string => `“Goalpost: ${title}”`;
const chooseModel = command("Choose Model or Agent…");

/** The palette's commands, by the words that follow `goalpost` in a terminal. */
export const counterparts: Record<string, string> = {
  "goal clear": "Clear Goal",
  "goal commit": "Commit the Goal's Change",
  "goal diff": "Show the Goal's Changes",
  "goal edit": "Edit the Objective",
  "goal pause": "Pause Goal",
  "goal resume": "Resume Goal",
  "goal stop": "Stop Goal",
  "goal undo": "Bring Back the Cleared or Replaced Goal",
  "goal verify": "Verify Goal",
  "runs apply": "Apply Background Run",
  "runs rm": "Remove Background Run",
  attach: "Attach to Background Run",
  doctor: "Check Setup",
  rewind: "Rewind…",
  trust: "Trust Project Configuration",
};

const phrases: [RegExp, string][] = [
  [/No model is set up\. For a hosted.*lists those it finds\./s, `No model is set up. Choose one with ${chooseModel}`],
  [/needs a key: set (ANTHROPIC|OPENAI)_API_KEY/g, `needs a key: enter it with ${chooseModel}`],
  [/\(check (ANTHROPIC|OPENAI)_API_KEY\)/g, `(enter the key again with ${chooseModel})`],
  [/with --model or --agent/g, `with ${chooseModel}`],
  [/set GOALPOST_JUDGE_MODEL/g, "name a model under [judge] in config.toml"],
  [/GOALPOST_JUDGE_MODEL sets/g, "`model` under [judge] in config.toml sets"],
  [/GOALPOST_HOME cannot/g, "Goalpost's data folder cannot"],
  [/ \(on the command line, [^)]*\)/g, ""],
  [/, or `goalpost goal "<objective>"`/g, ""],
  [/`goalpost goal --bg "<objective>"`|(?<=with )--bg\b/g, "the goal option “Run in the background”"],
  [/run `goalpost run --session \S+ "<answer>"`/g, "write in the conversation"],
  [/(?<=with )--allow-test-changes FILE/g, "/goal resume $&"],
  [/--max-minutes(?= gives)/g, "the goal option “Minutes”"],
  [/--check-timeout(?= gives)/g, "the goal option “Seconds a check”"],
  [/give it to goalpost itself/g, "use the setting “Goalpost: Permissions”"],
  [/(?<=need |use )--permissions full/g, "the setting “Goalpost: Permissions” at full"],
  [/with --check, or under \[verify\] checks/g, "under [verify] checks in config.toml"],
  [/add --unfinished/g, `use ${command("Commit the Goal's Change")}`],
  [/, or take the patch from `goalpost goal diff`/g, ""],
  [/takes --force/g, "takes “Discard and Remove”"],
  ...Object.entries(counterparts).map(([words, title]): [RegExp, string] => [
    new RegExp(`\`goalpost ${words}\\b[^\`]*\``, "g"),
    command(title),
  ]),
];

/** Fenced or quoted text is what a user, a model or a command wrote. */
const fenceOrProse = /^( *`{3,})[^]*?^\1$|^(>).*$|(?:(?!^ *```|^>)[^])+/gm;

export function forEditor(text: string): string {
  if (!/goalpost |--|[A-Z]_[A-Z]/.test(text) || text.startsWith("diff --git ")) return text;
  const reword = (prose: string): string => phrases.reduce((prose, [phrase, ours]) => prose.replace(phrase, ours), prose);
  return text.replace(fenceOrProse, (part, fence, quote) => (fence || quote ? part : reword(part)));
}

const sentenceFields = new Set(["nextStep", "outdated", "unchecked", "cause", "problem", "notes", "reply", "confirm", "markdown"]);
const serversItems = new Set<unknown>(["notice", "warning", "report"]);

/** A `text` is the server's own in a reason, a finding and those items. A message, a prompt or a command is never touched. */
function holdsSentences(holder: Record<string, unknown>, field: string): boolean {
  return sentenceFields.has(field) || (field === "text" && ("code" in holder || "health" in holder || serversItems.has(holder.kind)));
}

/** Rewords, in place, the server's own sentences in something that it has sent. */
export function rewordAll<T>(message: T): T {
  if (typeof message !== "object" || message === null) return message;
  if (Array.isArray(message)) {
    message.forEach(rewordAll);
    return message;
  }
  const holder = message as Record<string, unknown>;
  const reword = (value: unknown): unknown => (typeof value === "string" ? forEditor(value) : rewordAll(value));
  for (const [field, value] of Object.entries(holder)) {
    if (field === "proposal") continue; // it goes back to the server, and its keys are file names
    if (holdsSentences(holder, field)) holder[field] = Array.isArray(value) ? value.map(reword) : reword(value);
    else rewordAll(value);
  }
  return message;
}
