import type { Draft } from "./messages";
import type { SlashCommand } from "./protocol.gen";

// The server parses commands. These functions only decide how the composer looks and where its text goes.

function wordsOf(text: string): string[] {
  return text.trim().toLowerCase().split(/\s+/);
}

/** Tells a command from an objective that merely starts with a slash, such as a path. */
export function isCommand(text: string, commands: readonly SlashCommand[]): boolean {
  const [first] = wordsOf(text);
  return first === "/goal" || commands.some(({ name }) => first === `/${name.toLowerCase()}`);
}

/** Reports whether a text is `/goal` followed by an objective rather than by a control. "/goal stop the leak" is one. */
export function spellsOutGoal(text: string, commands: readonly SlashCommand[]): boolean {
  const [, word, ...rest] = wordsOf(text);
  const control = commands.find(({ name }) => name === `goal ${word}`);
  return /^\s*\/goal\s/i.test(text) && (!control || rest.length > (control.arguments ? 1 : 0));
}

/** Returns a draft that is for a goal as an ordinary one, with its words, and nothing for any other. */
export function outOfGoalMode({ text, goalMode }: Draft, commands: readonly SlashCommand[]): Partial<Draft> | undefined {
  if (spellsOutGoal(text, commands)) return { goalMode: false, text: text.replace(/^\s*\/goal\s+/i, "") };
  return goalMode ? { goalMode: false } : undefined;
}
