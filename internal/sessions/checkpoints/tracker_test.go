package checkpoints_test

import (
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/zap"

	"goalpost/internal/dev/expect"
	"goalpost/internal/guard/permit"
	"goalpost/internal/sessions/checkpoints"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/storage/store"
	"goalpost/internal/storage/workspace"
	"goalpost/protocol"
)

// session stands in for both a session and its worker, which runs no commands.
type session struct {
	usersEdits []string
}

func (*session) Unsaved() func(string) bool   { return func(string) bool { return false } }
func (*session) Branched()                    {}
func (*session) Worked(string)                {}
func (*session) BackAtStart(string)           {}
func (*session) Later() func(func())          { return func(work func()) { work() } }
func (*session) TakeWrites() ([]string, bool) { return nil, true }
func (*session) CommandsRun() bool            { return false }
func (*session) AgentRuns() bool              { return false }

func (s *session) Observed(_, _ string, usersPaths []string) error {
	s.usersEdits = append(s.usersEdits, usersPaths...)
	return nil
}

func TestARewindTakesBackTheAgentsFileAndKeepsTheUsers(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	expect.OK(t, err)
	home := store.Home(t.TempDir())
	tree, err := workspace.Open(root, home.CheckpointDir(root), workspace.Options{NoWatch: true, Getenv: func(string) string { return "" }})
	expect.OK(t, err)
	defer tree.Close()
	log := &conversation.Log{Home: home, SessionID: "s", Announce: func(protocol.Item) {}, Failed: func(err error) { t.Error(err) }}
	_, err = log.Refresh()
	expect.OK(t, err)
	defer log.Close()
	s := &session{}
	tracker := &checkpoints.Tracker{Session: s, Workspace: tree, Log: log, Logger: zap.NewNop(), Root: root}

	done, before, err := tracker.BeginCall(t.Context(), s)
	expect.OK(t, err)
	_, err = tracker.Add(checkpoints.Checkpoint{Tree: before})
	expect.OK(t, err)
	tracker.Performing(permit.Request{Tool: "write", Path: "agents"})
	expect.Written(t, filepath.Join(root, "agents"), "a")
	expect.Written(t, filepath.Join(root, "users"), "saved during the call")
	done()
	expect.Equal(t, s.usersEdits, []string{"users"})

	rewound, err := tracker.Rewind(t.Context(), checkpoints.Request{Files: true})
	expect.OK(t, err)
	left, err := os.ReadDir(root)
	expect.OK(t, err)
	expect.Equal(t, [][]string{rewound.Remove, rewound.UserFiles, {left[0].Name()}}, [][]string{{"agents"}, {"users"}, {"users"}})
}
