import type { JSX } from "preact";
import type { CheckResult, CheckState, Criterion } from "../protocol.gen";
import { count, dotted } from "../wording";
import { act } from "./bridge";
import { Disclosure, Icon, Inline, Link, Output } from "./parts";
import { Trend } from "./Trend";

const marks: Record<CheckState, { name: string; label: string; tone: string }> = {
  open: { name: "circle-large", label: "Open", tone: "faint" },
  pass: { name: "pass", label: "Passes", tone: "good" },
  fail: { name: "error", label: "Fails", tone: "bad" },
  cant_run: { name: "warning", label: "Can't run", tone: "wary" },
};

export function Criteria({ criteria }: { criteria: Criterion[] }): JSX.Element {
  return (
    <ul class="criteria" aria-label="Criteria">
      {criteria.map((criterion) => {
        const { id, title, check, measure, state, result } = criterion;
        const command = measure ?? check;
        return (
          <li key={id}>
            <Disclosure
              summary={<><Icon {...marks[state]} /><span class="ellipsis" title={title}><Inline text={title} /></span></>}
              body={() => (command ? <Result check={command} result={result} /> : <p class="faint">No check: the judge decides.</p>)}
            />
            {measure && <Trend criterion={criterion} />}
          </li>
        );
      })}
    </ul>
  );
}

const maxFailures = 5;

/** What a check's assertions said. A cause, such as a time-out, says more than they do. */
export function Assertions({ result: { cause, failures = [] } }: { result: CheckResult }): JSX.Element {
  const messages = failures.slice(0, maxFailures).map(({ path, line, message }) => `${path}:${line}: ${message}`);
  return <>{(cause ? [cause] : messages).map((text) => <p class="assertion text">{text}</p>)}</>;
}

/** A check's output, with links to the places that it names. */
export function Result({ check, result }: { check?: string; result?: CheckResult }): JSX.Element {
  const text = [check && `$ ${check}`, result?.output].filter(Boolean).join("\n");
  const { passedTests = 0, failedTests = 0, buildErrors = 0, failures = [] } = result ?? {};
  return (
    <>
      {text && <Output text={text} />}
      {result && (
        <p class="faint text">
          {dotted(
            result.cause ?? `exit ${result.exitCode}`,
            buildErrors > 0 && count(buildErrors, "build error"),
            failedTests > 0 && `${failedTests} failed`,
            passedTests > 0 && `${passedTests} passed`,
            `${result.seconds.toFixed(1)} s`,
          )}
        </p>
      )}
      {failures.slice(0, maxFailures).map(({ path, line, message }) => (
        <Link title={message} onClick={() => act("openFile", path, line)}>{path}:{line}</Link>
      ))}
    </>
  );
}
