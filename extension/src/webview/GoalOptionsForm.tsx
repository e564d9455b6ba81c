import type { JSX } from "preact";
import type { GoalOptions } from "../messages";
import type { LimitChanges, VerifyMode } from "../protocol.gen";
import { Field, filled } from "./parts";

const limits: [keyof LimitChanges, string][] = [
  ["maxIterations", "Iterations"],
  ["maxMinutes", "Minutes"],
  ["maxCostUsd", "Dollars"],
  ["checkTimeoutSeconds", "Seconds a check"],
];

/** What the flags of `goalpost goal` set. Whatever is left empty follows config.toml. */
export function GoalOptionsForm({ options, onChange }: { options: GoalOptions; onChange: (options: GoalOptions) => void }): JSX.Element {
  const change = (changes: GoalOptions): void => onChange({ ...options, ...changes });
  const tick = (name: "draft" | "background", label: string): JSX.Element => (
    <label class="tick">
      <input type="checkbox" checked={options[name] ?? false} onChange={(event) => change({ [name]: event.currentTarget.checked })} />
      {label}
    </label>
  );
  return (
    <div class="stack options" role="group" aria-label="Goal options">
      <label class="field">
        <span>Proof</span>
        <select
          value={options.verify ?? ""}
          onChange={(event) => change({ verify: (event.currentTarget.value as VerifyMode) || undefined })}
        >
          <option value="">As configured</option>
          <option value="criteria">Locked criteria pass</option>
          <option value="judge">A judge says so</option>
          <option value="report">The agent says so</option>
        </select>
      </label>
      <Field
        code
        label="Checks"
        placeholder="One command a line"
        value={options.checks?.join("\n") ?? ""}
        onInput={(text) => change({ checks: text.split("\n") })}
      />
      {filled(options.checks).length > 0 && tick("draft", "Draft criteria for what these leave out")}
      <div class="limits">
        {limits.map(([name, label]) => (
          <label class="field">
            <span>{label}</span>
            <input
              type="number"
              min={0}
              placeholder="limit"
              defaultValue={String(options.limits?.[name] ?? "")}
              onInput={({ currentTarget: { value } }) =>
                change({ limits: { ...options.limits, [name]: value ? Number(value) : undefined } })
              }
            />
          </label>
        ))}
      </div>
      {tick("background", "Run in the background")}
    </div>
  );
}
