import type { SlashCommand } from "./protocol.gen";

// The server parses commands. These functions only decide how the composer looks and where its text goes.

/** Returns the longest command that a text begins with. */
function commandOf(text: string, commands: readonly SlashCommand[]): string | undefined {
  const words = `${text.trim().split(/\s+/, 2).join(" ")} `;
  const names = ["goal", ...commands.map(({ name }) => name)];
  return names.filter((name) => words.startsWith(`/${name} `)).sort((a, b) => b.length - a.length)[0];
}

/** Tells a command from an objective that merely starts with a slash, such as a path. */
export function isCommand(text: string, commands: readonly SlashCommand[]): boolean {
  return commandOf(text, commands) !== undefined;
}

/** Reports whether a text is `/goal` followed by an objective rather than by a control. */
export function spellsOutGoal(text: string, commands: readonly SlashCommand[]): boolean {
  return /^\s*\/goal\s/.test(text) && commandOf(text, commands) === "goal";
}
