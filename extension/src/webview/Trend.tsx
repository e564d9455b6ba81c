import type { JSX } from "preact";
import type { Criterion, Measurement } from "../protocol.gen";
import { dotted } from "../wording";

export function amount(value: number, unit = ""): string {
  const digits = value.toLocaleString("en", Math.abs(value) < 1e5 ? { maximumSignificantDigits: 5 } : { maximumFractionDigits: 0 });
  return unit === "" || unit === "%" ? digits + unit : `${digits} ${unit}`;
}

function measured({ result, baseline }: Criterion): Measurement | undefined {
  return result?.measurement ?? baseline?.measurement;
}

/** A measure's target and, if that is a share of a value that stays put, what it comes to. */
export function targetOf(criterion: Criterion): string {
  const { target = "" } = criterion;
  const measurement = measured(criterion);
  if (!measurement || !target.includes("%")) return `Target ${target}`;
  const [percent = ""] = target.split("%");
  if (measurement.runs) return `Target ${percent}%`;
  return `Target ${percent}% of the baseline, so ${percent.replace(/[\d. ]+$/, "")} ${amount(measurement.bound, measurement.unit)}`;
}

const share = (value: number, old = 0): number => (old ? Math.round((1000 * value) / old) / 10 : value);

/**
 * A measure's value by iteration, with the target as a dashed line. A value that was no new best is drawn hollow.
 * Values that vary were taken under different loads, so they are drawn as shares of the old code's.
 */
export function Trend({ criterion }: { criterion: Criterion }): JSX.Element {
  const { title } = criterion;
  const trend = (criterion.trend ?? []).map((point) => ({ ...point, value: share(point.value, point.old) }));
  const measurement = measured(criterion);
  const [first, last] = [trend[0], trend.at(-1)];
  if (!measurement || !first || !last) return <p class="trend faint">{targetOf(criterion)}</p>;
  const { unit, runs, old = 0, noise = 0, without } = measurement;
  const bound = share(measurement.bound, last.old);
  const shown = (value: number): string => (last.old ? `${amount(value)}% of the old code's value` : amount(value, unit));
  const values = [bound, ...trend.map(({ value }) => value)];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (iteration: number): string => `${(100 * iteration) / Math.max(last.iteration, 4)}%`;
  const y = (value: number): string => `${high > low ? (100 * (high - value)) / (high - low) : 50}%`;
  const listed = trend.map(({ value }) => amount(value)).join(", ");
  return (
    <div class="trend">
      {trend.length > 1 && (
        <svg role="img" aria-label={`${title}, by iteration: ${listed}`}>
          <line class="target" x1="0" x2="100%" y1={y(bound)} y2={y(bound)} />
          {trend.map((to, i) => {
            const from = trend[i - 1] ?? to;
            return <line key={to.iteration} x1={x(from.iteration)} y1={y(from.value)} x2={x(to.iteration)} y2={y(to.value)} />;
          })}
          {trend.map(({ iteration, value, best }) => (
            <circle key={iteration} class={best ? "best" : ""} cx={x(iteration)} cy={y(value)} r="3">
              <title>{`${iteration ? `Iteration ${iteration}` : "Baseline"}: ${shown(value)}`}</title>
            </circle>
          ))}
        </svg>
      )}
      <p class="faint text">
        {dotted(
          (trend.length > 1 ? `${amount(first.value)} → ` : "") + shown(last.value),
          targetOf(criterion),
          runs !== undefined &&
            `${amount(measurement.value, unit)} against ${amount(old, unit)}, noise ${amount(noise, unit)}, ${runs} runs each`,
          without !== undefined && `Measured without the edits to ${without.join(", ")}`,
        )}
      </p>
    </div>
  );
}
