package slash

import (
	"reflect"
	"strings"
	"testing"

	"goalpost/protocol"
)

var parsed = map[string]Command{
	" hello\n":                   {Kind: Message, Text: " hello\n"},
	"/etc/hosts is wrong":        {Kind: Message, Text: "/etc/hosts is wrong"},
	"/":                          {Kind: Message, Text: "/"},
	" ! ls -l ":                  {Kind: Shell, Text: "ls -l"},
	"/goal":                      {Kind: GoalMode},
	"/GOAL\u3000Pause\r\n":       {Kind: GoalPause},
	"/goal status":               {Kind: GoalStatus},
	"/goal list":                 {Kind: GoalList},
	"/goal stop":                 {Kind: GoalStop},
	"/goal verify":               {Kind: GoalVerify},
	"/goal clear":                {Kind: GoalClear},
	"/goal resume":               {Kind: GoalResume},
	"/goal resume ab12":          {Kind: GoalResume, ID: "ab12"},
	"/goal resume the uploads":   {Kind: GoalStart, Text: "resume the uploads", Resembles: "resume"},
	"/goal clear the cache":      {Kind: GoalStart, Text: "clear the cache", Resembles: "clear"},
	"/goal start":                {Kind: GoalStart, Text: "start"},
	"/goal -- statsu":            {Kind: GoalStart, Text: "statsu"},
	"/goal clear duplicates":     {Kind: GoalStart, Text: "clear duplicates", Resembles: "clear"},
	"/goal lint":                 {Kind: GoalStart, Text: "lint"},
	"/goal -- pause":             {Kind: GoalStart, Text: "pause"},
	"/goal -- --bg is broken":    {Kind: GoalStart, Text: "--bg is broken"},
	"/goal\nOne\n\n  two":        {Kind: GoalStart, Text: "One\n\n  two"},
	"/goal --bg -- stop":         {Kind: GoalStart, Text: "stop", Start: protocol.StartParams{Background: true}},
	"/goal --bg fix it":          {Kind: GoalStart, Text: "fix it", Start: protocol.StartParams{Background: true}},
	"/goals":                     {Kind: Custom, Name: "goals"},
	"/Review:deep the  parser ":  {Kind: Custom, Name: "Review:deep", Text: "the  parser"},
	"/समीक्षा करें":              {Kind: Custom, Name: "समीक्षा", Text: "करें"},
	"/rewind":                    {Kind: Rewind},
	"/rewind 12":                 {Kind: Rewind, Checkpoint: protocol.CheckpointParams{Number: 12}},
	"/rewind UNDO":               {Kind: Rewind, Checkpoint: protocol.CheckpointParams{Undo: true}},
	"/runs list":                 {Kind: Runs},
	"/runs attach ab":            {Kind: RunsAttach, ID: "ab"},
	"/goal pause please":         {Kind: GoalPause},
	"/goal Please stop now!":     {Kind: GoalStop},
	"/goal resume, please":       {Kind: GoalResume},
	"/goal commit it please":     {Kind: GoalCommit},
	"/goal undo":                 {Kind: GoalUndo},
	"/goal edit":                 {Kind: GoalEdit},
	"/goal edit the goal":        {Kind: GoalEdit},
	"/goal Edit: Mend it's  end": {Kind: GoalEdit, Text: "Mend it's  end"},
	"/goal edit -- Mend --bg":    {Kind: GoalEdit, Text: "Mend --bg"},
	"/goal parse it":             {Kind: GoalStart, Text: "parse it"},
	"/model":                     {Kind: Model},
	"/model a/b --effort Low":    {Kind: Model, Worker: protocol.Worker{Model: "a/b", Effort: "low"}},
	"/model list local":          {Kind: ModelList, Text: "local"},
	"/fork":                      {Kind: Fork},
}

func TestParse(t *testing.T) {
	for text, want := range parsed {
		if got, err := Parse(text); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("%q gave %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestWrongArgumentsNameTheCommand(t *testing.T) {
	for _, text := range []string{
		"/rewind 0", "/rewind -1", "/rewind last", "/rewind 99999999999999999999", "/runs stop", "/fork now", "/model a b", "/compact it",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), strings.Fields(text)[0]) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestASlipForAControlDoesNotReplaceTheGoal(t *testing.T) {
	for typed, control := range map[string]string{
		"statsu": "status", "staus": "status", "Pausee": "pause", "verifu": "verify", "cancel": "stop", "clear hog63s4wtw": "clear",
		"cancel it please": "stop", "continue working": "resume",
	} {
		if got, err := Parse("/goal " + typed); err == nil || !strings.Contains(err.Error(), "/goal "+control) {
			t.Errorf("%q gave %+v, %v", typed, got, err)
		}
	}
}

func TestEveryListedCommandParsesAsItself(t *testing.T) {
	for _, listed := range Builtin() {
		if got, err := Parse("/" + listed.Name); err != nil || string(got.Kind) != listed.Name {
			t.Errorf("/%s gave %+v, %v", listed.Name, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for text := range parsed {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		trimmed := strings.TrimSpace(text)
		command, err := Parse(text)
		switch {
		case err != nil && !strings.HasPrefix(trimmed, "/"):
			t.Fatalf("a message was refused: %v", err)
		case command.Kind == Message && command.Text != text, !strings.Contains(strings.ToLower(text), strings.ToLower(command.Text)):
			t.Fatalf("the text became %q", command.Text)
		case (command.Kind == Shell) != strings.HasPrefix(trimmed, "!"):
			t.Fatalf("the kind is %q", command.Kind)
		}
		if literal, err := Parse("/goal -- " + text); err != nil || !reflect.DeepEqual(literal, Command{Kind: GoalStart, Text: trimmed}) {
			t.Fatalf("after --, it gave %+v, %v", literal, err)
		}
	})
}
