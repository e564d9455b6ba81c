// Package permit decides, from the mode and the rules, whether an action may run, must be asked
// about or is refused. It never asks anyone itself.
package permit

// Request is one action that needs permission.
type Request struct {
	// Tool is the name that rules use: "bash" (checks too), "read", "write", "edit", "search",
	// "task", "goal_report", or an MCP tool's name.
	Tool string
	// Command is the script, for bash.
	Command string
	// Path is the file or folder that a file tool touches: absolute, or relative to the project.
	Path string
	// Unsandboxed is true for a command that will run outside the sandbox.
	Unsandboxed bool
	// External is true for an external agent's command. No sandbox of ours holds that, so it counts as
	// unsandboxed unless it is known to change nothing and to read nothing that the sandbox hides.
	External bool
}
