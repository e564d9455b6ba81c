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

/** Reports whether a text is `/goal` followed by what can only be an objective. */
export function spellsOutGoal(text: string, commands: readonly SlashCommand[]): boolean {
  const [, word] = wordsOf(text);
  return /^\s*\/goal\s/i.test(text) && !commands.some(({ name }) => name === `goal ${word}`);
}

/** It takes the server to tell "/goal stop the leak" from "/goal stop for now", so this is true of both. */
export function mayStartGoal(text: string, commands: readonly SlashCommand[]): boolean {
  const [first, word, ...rest] = wordsOf(text);
  return spellsOutGoal(text, commands) || (first === "/goal" && word !== "edit" && rest.length > 0);
}

/** Returns a draft that is for a goal as an ordinary one, with its words, and nothing for any other. */
export function outOfGoalMode({ text, goalMode }: Draft, commands: readonly SlashCommand[]): Partial<Draft> | undefined {
  if (spellsOutGoal(text, commands)) return { goalMode: false, text: text.replace(/^\s*\/goal\s+/i, "") };
  return goalMode ? { goalMode: false } : undefined;
}
