package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	user      = `{"role":"user","content":"Hi"}`
	chatTools = `"tools":[{"type":"function","function":{"name":"bash","parameters":{"type":"object"}}}],`
)

// send returns the status, a space and the body.
func send(s *Server, method, path, body string) string {
	request, err := http.NewRequest(method, s.URL+path, strings.NewReader(body))
	if err != nil {
		return err.Error()
	}
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + Key}, "Anthropic-Version": {"2023-06-01"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(data))
}

// ask returns the text of the reply to a chat request.
func ask(s *Server, tools, text string) (reply string) {
	body := fmt.Sprintf(`{"model":"m","stream":true,%s"messages":[{"role":"user","content":%q}]}`, tools, text)
	for event := range strings.SplitSeq(send(s, "POST", "/v1/chat/completions", body), "data: ") {
		reply += gjson.Get(event, "choices.0.delta.content").Str
	}
	return reply
}

func TestRefusals(t *testing.T) {
	const (
		use    = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"bash","input":{}}]}`
		marked = `{"type":"text","text":"x","cache_control":{"type":"ephemeral"}}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a_reasoned","function":{"name":"bash","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a_reasoned","content":"ok"}`
	)
	starts := map[string]string{"messages": `"max_tokens":1,"messages"`, "responses": `"input"`, "chat/completions": `"messages"`}
	for _, test := range []struct {
		path  string
		items []string
		want  string
	}{
		{"messages", []string{user, use, user}, "without results"},
		{"messages", []string{
			user, use, `{"role":"user","content":[{"type":"text","text":"x"},{"type":"tool_result","tool_use_id":"a"}]}`,
		}, "must come first"},
		{"messages", []string{`{"role":"user","content":[{"type":"text","text":" "}]}`}, "non-whitespace"},
		{"messages", []string{`{"role":"user","content":[]}`}, "must not be empty"},
		{"messages", []string{`{"role":"user","content":[` + strings.Repeat(marked+",", 4) + marked + `]}`}, "Found 5"},
		{"messages", []string{
			user, `{"role":"assistant","content":[{"type":"thinking","thinking":"x","signature":"forged"}]}`, user,
		}, "signature"},
		{"messages", []string{user, `{"role":"assistant","content":"Hello"}`}, "must end with"},
		{"responses", []string{user, `{"type":"function_call_output","call_id":"a","output":"x"}`}, "answers no call"},
		{"responses", []string{
			user, `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"forged"}`, user,
		}, "could not be verified"},
		{"responses", []string{
			user, `{"type":"function_call","id":"fc_reasoned","call_id":"a","name":"bash","arguments":"{}"}`,
		}, "required 'reasoning' item"},
		{"chat/completions", []string{user, call, result}, "missing its thought_signature"},
		{"chat/completions", []string{user, call, result, call, result, user}, "must be unique"},
		{"chat/completions", []string{user, strings.Replace(call, `"{}"`, `"{\"a"`, 1), result}, "not a JSON object"},
		{"chat/completions", []string{`{"role":"user","content":"Hi","thinking":1}`}, "Extra inputs"},
	} {
		s := Start(t, Script{})
		got := send(s, "POST", "/v1/"+test.path, `{"model":"m","stream":true,`+starts[test.path]+`:[`+strings.Join(test.items, ",")+`]}`)
		if !strings.HasPrefix(got, "400 ") || !strings.Contains(got, test.want) || len(s.TakeMalformed()) != 1 {
			t.Errorf("%s %v\ngave %s, want %q", test.path, test.items, got, test.want)
		}
	}
}

func TestStepsLoopsAndRules(t *testing.T) {
	echo := Computed(func(r Request) Step { return Text("echo " + r.LastUser()) })
	s := Start(t, Script{
		Steps: []Step{Text("one"), echo}, Loop: []Step{Text("a"), Text("b")}, Rules: []Rule{When("met?", Text("no"), Text("yes"))},
	})
	got := []string{
		ask(s, "", "met?"), ask(s, chatTools, "met?"), ask(s, "", "met?"), ask(s, "", "met?"),
		ask(s, "", "other"), ask(s, chatTools, "x"), ask(s, chatTools, "x"),
	}
	s.Append(Text("late"))
	got = append(got, ask(s, chatTools, "x"), ask(s, chatTools, "x"), ask(s, chatTools, "x"))
	if want := []string{"no", "one", "yes", "yes", "Side answer", "echo x", "a", "late", "b", "a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if side, worker := len(s.SideRequests()), len(s.WorkerRequests()); side != 4 || worker != 6 || s.Remaining() != 0 {
		t.Errorf("%d side requests, %d others, %d steps left", side, worker, s.Remaining())
	}
}

func TestControlOverHTTP(t *testing.T) {
	s := Start(t, Script{})
	send(s, "POST", "/_script", `{"steps":[{"text":"freed","hold":"g"}],"logLimit":1}`)
	reply := make(chan string)
	go func() { reply <- ask(s, chatTools, "first") }()
	if held := send(s, "GET", "/_held?gate=g", ""); !strings.Contains(held, `"text":"first"`) || strings.Contains(held, "finished") {
		t.Errorf("held: %s", held)
	}
	send(s, "POST", "/_release?gate=g", "")
	send(s, "POST", "/_append", `[{"text":"more"}]`)
	if first, second := <-reply, ask(s, chatTools, "second"); first != "freed" || second != "more" {
		t.Errorf("replies %q and %q", first, second)
	}
	log := send(s, "GET", "/_log?count=2", "")
	if gjson.Get(log[4:], "#.messages.0.text").Raw != `["second"]` || !strings.Contains(log, "finished") {
		t.Errorf("log: %s", log)
	}
	if got := send(s, "GET", "/_env", ""); !strings.Contains(got, s.URL+"/v1") {
		t.Errorf("env: %s", got)
	}
}

func TestAMisspeltScriptIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "script.json")
	if err := os.WriteFile(path, []byte(`{"steps":[{"txet":"Hi"}]}`), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadScript(path); err == nil || !strings.Contains(err.Error(), "txet") {
		t.Errorf("got %v", err)
	}
}

func TestExtends(t *testing.T) {
	earlier := Request{Raw: `{"model":"m","messages":[{"a":1,"cache_control":{"type":"ephemeral"}}],"stream":true}`}
	for raw, want := range map[string]bool{
		`{"model":"m","messages":[{"a":1},{"b":2}]}`: true, `{"model":"m","messages":[{"a":2},{"b":2}]}`: false,
		`{"model":"n","messages":[{"a":1}]}`: false,
	} {
		if got := (Request{Raw: raw}).Extends(earlier); got != want {
			t.Errorf("%s: %v", raw, got)
		}
	}
}
