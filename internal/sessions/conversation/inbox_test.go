package conversation_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"goalpost/internal/dev/expect"
	"goalpost/internal/sessions/conversation"
	"goalpost/internal/storage/store"
	"goalpost/internal/worker"
	"goalpost/protocol"
)

func open(t *testing.T, home store.Home, shown *[]protocol.Item) *conversation.Log {
	t.Helper()
	log := &conversation.Log{
		Home: home, SessionID: "s", Failed: func(err error) { t.Error(err) },
		Announce: func(item protocol.Item) { *shown = append(*shown, item) },
	}
	_, err := log.Refresh()
	expect.OK(t, err)
	t.Cleanup(log.Close)
	return log
}

func say(t *testing.T, log *conversation.Log, text string) {
	t.Helper()
	_, err := log.Post(conversation.Message{Item: protocol.Item{Kind: protocol.ItemUser, Text: text}})
	expect.OK(t, err)
}

// turn takes what waits and, unless it is cut short, stores it as the worker's record.
func turn(t *testing.T, log *conversation.Log, cutShort bool) {
	t.Helper()
	_, err := log.BeginTurn()
	expect.OK(t, err)
	var record string
	for _, message := range log.Take(func(conversation.Message) bool { return true }) {
		record += message.Text
	}
	expect.OK(t, log.Memory().Append("-"))
	if !cutShort {
		expect.OK(t, log.Memory().Append(worker.Delivery{Record: record}))
	}
}

func workerHas(t *testing.T, log *conversation.Log) (text string) {
	t.Helper()
	records, err := log.Memory().Load()
	expect.OK(t, err)
	for _, record := range records {
		text += strings.Trim(string(record), `"-`)
	}
	return text
}

func TestEachMessageArrivesOnceWhereverAKillCutsTheJournal(t *testing.T) {
	home, shown := store.Home(t.TempDir()), new([]protocol.Item)
	log := open(t, home, shown)
	say(t, log, "A")
	turn(t, log, true)
	say(t, log, "B")
	turn(t, log, false)
	say(t, log, "C")
	turn(t, log, false)
	whole, err := os.ReadFile(home.JournalPath("s"))
	expect.OK(t, err)

	for length := 0; length <= len(whole); length += 13 {
		cut := whole[:length]
		expect.OK(t, os.WriteFile(home.JournalPath("s"), cut, 0o600))
		log := open(t, home, shown)
		turn(t, log, false)
		stored := bytes.Count(cut[:bytes.LastIndexByte(cut, '\n')+1], []byte(`"kind":"message"`))
		expect.Equal(t, workerHas(t, log), "ABC"[:stored])
		expect.Equal(t, log.Unread(), false)
		log.Close()
	}
}

func TestAnotherProcessSeesAMessageWaitAndArrive(t *testing.T) {
	home, seen := store.Home(t.TempDir()), new([]protocol.Item)
	owner, watcher := open(t, home, new([]protocol.Item)), open(t, home, seen)
	say(t, owner, "A")
	expect.OK(t, owner.Note("unseen"))
	for _, waiting := range []bool{true, false} {
		*seen = nil
		_, err := watcher.Refresh()
		expect.OK(t, err)
		page, err := watcher.History(0, 0, false)
		expect.OK(t, err)
		expect.Equal(t, []bool{page.Items[0].Waiting, (*seen)[0].Waiting, len(page.Items)+len(*seen) == 2}, []bool{waiting, waiting, true})
		turn(t, owner, false)
	}
}

func TestOnlyCallsThatNeverEndedAreInterrupted(t *testing.T) {
	log := open(t, store.Home(t.TempDir()), new([]protocol.Item))
	for _, call := range []protocol.ToolStep{
		{Title: "a", State: protocol.ToolRunning}, {Title: "a", State: protocol.ToolDone}, {Title: "b", State: protocol.ToolRunning},
	} {
		expect.OK(t, log.Show(protocol.Item{ID: call.Title, Kind: protocol.ItemTool, Tool: &call}))
	}
	expect.Equal(t, log.InterruptCalls(), []protocol.ToolStep{{Title: "b", State: protocol.ToolInterrupted}})
	expect.Equal(t, len(log.InterruptCalls()), 0)
}

func TestWordsThatWaitComeAlongOnARewindOnce(t *testing.T) {
	home, shown := store.Home(t.TempDir()), new([]protocol.Item)
	log := open(t, home, shown)
	say(t, log, "A")
	to := log.Head()
	turn(t, log, false)
	say(t, log, "B")
	turn(t, log, false)
	say(t, log, "C")
	posted := log.Head()
	expect.OK(t, log.Note("about what is rewound"))
	from := log.Head()
	expect.OK(t, log.Use(func(j *store.Journal) error { return j.AppendAt(to, "branch", nil) })) // a rewind that was killed
	log.Close()

	log = open(t, home, shown)
	for _, move := range [][2]int{{from, to}, {from + 3, from}, {from, to}} { // finished, undone and made again
		expect.OK(t, log.Rewind(move[0], move[1]))
	}
	expect.Equal(t, []int{log.Waiting()[1].Posted, open(t, home, shown).Waiting()[1].Posted}, []int{posted, posted})
	turn(t, log, false)
	expect.Equal(t, workerHas(t, log), "AC")
}

func TestWordsDoNotComeAlongToABranchThatHasThem(t *testing.T) {
	log := open(t, store.Home(t.TempDir()), new([]protocol.Item))
	say(t, log, "A")
	waiting := log.Head()
	turn(t, log, false)
	delivered := log.Head()
	expect.OK(t, log.Rewind(delivered, waiting))
	expect.OK(t, log.Rewind(log.Head(), delivered))
	turn(t, log, false)
	expect.Equal(t, workerHas(t, log), "A")
}
