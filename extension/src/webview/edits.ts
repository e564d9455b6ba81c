// What the user has changed in a proposal.
import type { Proposal } from "../protocol.gen";
import { filled } from "./parts";

/** Drops the rows and lines that were left empty. */
export function tidy(proposal: Proposal): Proposal {
  const criteria = proposal.criteria.filter(({ title, check, measure = "" }) => filled([title, check, measure]).length);
  return { ...proposal, criteria, suite: filled(proposal.suite), allowTestChanges: filled(proposal.allowTestChanges) };
}

/** Returns the edited proposal as it is to be sent, or nothing if it says the same as the original. */
export function pendingEdit(original: Proposal, edited: Proposal | undefined): Proposal | undefined {
  return edited && JSON.stringify(tidy(edited)) !== JSON.stringify(tidy(original)) ? tidy(edited) : undefined;
}

function linesOf(proposal: Proposal): string[] {
  const { criteria, files = {}, suite = [], allowTestChanges = [] } = tidy(proposal);
  return [
    ...criteria.map(({ title, check, measure, target = "" }) => `${title}: ${measure ? `${measure} ${target}` : check || "no check"}`),
    ...Object.entries(files).map(([name, text]) => `${name}:\n${text}`),
    ...suite.map((command) => `the suite command ${command}`),
    ...allowTestChanges.map((glob) => `leave to change ${glob}`),
  ];
}

/** Puts an edit into words, or returns "" if it changes nothing. */
export function describeEdit(original: Proposal, edited: Proposal): string {
  const [before, after] = [linesOf(original), linesOf(edited)];
  const changes = [
    ...before.filter((line) => !after.includes(line)).map((line) => `- Drop: ${line}`),
    ...after.filter((line) => !before.includes(line)).map((line) => `- Add: ${line}`),
  ];
  return changes.length ? ["My edits to the earlier criteria:", ...changes].join("\n") : "";
}
