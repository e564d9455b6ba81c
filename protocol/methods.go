package protocol

// Request is a method that a client calls with P and that returns R.
type Request[P, R any] struct{ Name string }

// Notification is a message from the server that carries P.
type Notification[P any] struct{ Name string }

// ClientNotification is a message from the client that carries P.
type ClientNotification[P any] struct{ Name string }

// ServerRequest is a method that the server calls with P and that returns R.
type ServerRequest[P, R any] struct{ Name string }

// Goals.
var (
	// GoalStart starts a goal, or replaces the session's, and returns at once.
	GoalStart = Request[StartParams, *Goal]{"goal/start"}
	// GoalGet returns the goal, or null.
	GoalGet = Request[Target, *Goal]{"goal/get"}
	// GoalPause lets the tool call under way finish, runs the criteria and pauses. No model request follows its answer.
	GoalPause = Request[Target, *Goal]{"goal/pause"}
	// GoalStop kills what runs now. The goal can still be resumed.
	GoalStop = Request[StopParams, *Goal]{"goal/stop"}
	// GoalResume continues a goal and renews its limits. A complete goal starts over with a new baseline.
	GoalResume = Request[ResumeParams, *Goal]{"goal/resume"}
	// GoalVerify runs the criteria now and returns when they have finished. The status stays as it is.
	GoalVerify = Request[Target, *Goal]{"goal/verify"}
	// GoalClear ends the goal and forgets it. It returns null.
	GoalClear = Request[Target, *Goal]{"goal/clear"}
	// GoalList returns the project's goals, newest first, without their checks' output.
	GoalList = Request[ListParams, []Goal]{"goal/list"}
	// GoalReport returns the last report, or null.
	GoalReport = Request[Target, *Report]{"goal/report"}
	// GoalChanges returns the files of the goal's own change.
	GoalChanges = Request[Target, Changes]{"goal/changes"}
	// GoalEdit changes the objective.
	GoalEdit = Request[EditParams, *Goal]{"goal/edit"}
	// GoalUndo brings back, paused, the session's goal that was last cleared or replaced. Again, it swaps them back.
	GoalUndo = Request[Target, *Goal]{"goal/undo"}
	// GoalApprove settles a pending approval.
	GoalApprove = Request[ApproveParams, *Goal]{"goal/approve"}
	// GoalAnswer settles any other pending prompt of the goal.
	GoalAnswer = Request[AnswerParams, *Goal]{"goal/answer"}
	// GoalDidChange is sent after every stored change to the goal of an open session.
	GoalDidChange = Notification[GoalChange]{"goal/didChange"}
)

// Sessions.
var (
	// SessionNew makes an empty session and opens it.
	SessionNew = Request[None, *Session]{"session/new"}
	// SessionOpen returns a session and sends its notifications from now on, whichever process runs
	// it. Starting, resuming, answering or sending opens a session too. With no target it is the
	// session of the active goal, else the latest, else null.
	SessionOpen = Request[Target, *Session]{"session/open"}
	// SessionClose stops a session's notifications. Its work goes on.
	SessionClose = Request[Target, None]{"session/close"}
	// SessionList returns the project's sessions, latest first.
	SessionList = Request[ListParams, []SessionSummary]{"session/list"}
	// SessionHistory returns a page of the conversation.
	SessionHistory = Request[HistoryParams, HistoryPage]{"session/history"}
	// SessionSend takes what the user typed and returns at once. If it starts a turn, the session is busy by then.
	SessionSend = Request[SendParams, SendResult]{"session/send"}
	// SessionInterrupt kills what the session runs, as Esc does.
	SessionInterrupt = Request[Target, None]{"session/interrupt"}
	// SessionAnswer settles one of the session's prompts.
	SessionAnswer = Request[AnswerParams, None]{"session/answer"}
	// SessionFork copies this branch of the conversation, its frame and its goal into a new session, and opens that.
	SessionFork = Request[Target, *Session]{"session/fork"}
	// SessionCommands returns the slash commands, for completion.
	SessionCommands = Request[None, []SlashCommand]{"session/commands"}
	// SessionDidChange is sent when anything in a session but its goal and its items changes.
	SessionDidChange = Notification[SessionChange]{"session/didChange"}
	// SessionDidAddItem is sent for each new or updated item.
	SessionDidAddItem = Notification[ItemChange]{"session/didAddItem"}
	// SessionDidStream is sent as the worker writes.
	SessionDidStream = Notification[TextChunk]{"session/didStream"}
)

// Checkpoints.
var (
	// CheckpointList returns this branch's checkpoints, latest first.
	CheckpointList = Request[Target, []Checkpoint]{"checkpoint/list"}
	// CheckpointPreview says what a rewind would do, and changes nothing.
	CheckpointPreview = Request[CheckpointParams, RewindPreview]{"checkpoint/preview"}
	// CheckpointRewind stops what the session runs, rewinds, and returns what it did.
	CheckpointRewind = Request[RewindParams, RewindPreview]{"checkpoint/rewind"}
	// CheckpointChanges returns the files that differ from a checkpoint.
	CheckpointChanges = Request[CheckpointParams, Changes]{"checkpoint/changes"}
	// CheckpointRead returns a file from a stored tree.
	CheckpointRead = Request[ReadParams, FileContent]{"checkpoint/read"}
)

// Background runs.
var (
	// RunList returns the project's background runs, newest first.
	RunList = Request[None, []Run]{"run/list"}
	// RunApply brings a run's work into the checkout, or changes nothing on a conflict. The error's data is then a Conflict.
	RunApply = Request[RunParams, Applied]{"run/apply"}
	// RunDidApply is sent when the work is in the checkout, if run/apply goes on to verify the merged files.
	RunDidApply = Notification[Applied]{"run/didApply"}
	// RunRemove deletes a run with its worktree and branch.
	RunRemove = Request[RunParams, None]{"run/remove"}
	// JobList returns the project's scheduled jobs.
	JobList = Request[None, []Job]{"job/list"}
)

// The project and the editor.
var (
	// ProjectDoctor says what is set up and what is missing.
	ProjectDoctor = Request[None, Setup]{"project/doctor"}
	// ProjectCheck judges the working tree against a commit, with no model and no goal. It changes no file.
	ProjectCheck = Request[CheckParams, CheckReport]{"project/check"}
	// ProjectTrust trusts the project's configuration as it is now, and returns the settings that this turns on.
	ProjectTrust = Request[None, []string]{"project/trust"}
	// ProjectModels returns the models that a provider offers.
	ProjectModels = Request[ModelsParams, []ModelInfo]{"project/models"}
	// ProjectTryModel makes one tiny request of a model. If the key is missing or refused, the error's code is -32010.
	ProjectTryModel = Request[TryParams, None]{"project/tryModel"}
	// ProjectFiles returns the first 100,000 files that git would not ignore, relative to the root of the given
	// session or else of the project.
	ProjectFiles = Request[Target, []string]{"project/files"}
	// EditorDidChangeUnsaved names the files that neither the agent's edit tools nor a rewind may touch.
	EditorDidChangeUnsaved = ClientNotification[UnsavedParams]{"editor/didChangeUnsaved"}
)

// Models that the client lends.
var (
	// EditorModels returns the client's models. It is called only if the client has set lendsModels.
	EditorModels = ServerRequest[None, []LentModel]{"editor/models"}
	// EditorChat has one of them reply. The server may cancel it with $/cancelRequest.
	EditorChat = ServerRequest[ChatParams, ChatResult]{"editor/chat"}
	// EditorDidStream is sent as the model writes.
	EditorDidStream = ClientNotification[ChatChunk]{"editor/didStream"}
)
