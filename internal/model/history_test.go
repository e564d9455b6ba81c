package model

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

func TestTextCallsAndUsage(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		step := modeltest.Together(modeltest.Text("Looking."), modeltest.Bash("ls"), modeltest.Tool("bash", nil))
		step.Usage = &modeltest.Usage{Input: 10, Output: 20, CacheRead: 30, CacheWrite: 40}
		c, server := start(t, api, step)
		reply := c.step()
		want := Message{Role: RoleAssistant, Text: "Looking.", Calls: []ToolCall{
			{ID: "call_1_0", Name: "bash", Arguments: `{"command":"ls"}`}, {ID: "call_1_1", Name: "bash", Arguments: "{}"},
		}}
		if diff := cmp.Diff(want, reply.Message); diff != "" || c.streamed != "Looking." {
			t.Errorf("streamed %q\n%s", c.streamed, diff)
		}
		if u := reply.Usage; u != c.spent || u.Requests != 1 || u.InputTokens != 10 || u.OutputTokens != 20 ||
			u.CacheReadTokens != 30 || u.CacheWriteTokens != 40 || u.Estimated || !u.Unpriced {
			t.Errorf("usage %+v, spent %+v", u, c.spent)
		}
		c.step()
		got := last(server)
		if got.API != api || got.System != "Be brief." || len(got.Messages) != 4 || !slices.Equal(got.Tools, []string{"bash"}) {
			t.Errorf("the server got %+v", got)
		}
		if got.Connection != server.Requests()[0].Connection {
			t.Error("the connection was not used again")
		}
	})
}

func TestImagesInMessagesAndResults(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		c, server := start(t, api)
		c.request.Messages = []Message{
			UserMessage("", pixel),
			{Role: RoleAssistant, Calls: []ToolCall{{ID: "a", Name: "bash", Arguments: "{}"}, {ID: "b", Name: "bash", Arguments: "{}"}}},
			ToolResult("a", "", false, pixel), ToolResult("b", "shot.png", false, pixel),
		}
		c.step()
		images := 0
		for _, m := range last(server).Messages {
			images += m.Images
		}
		if images != 3 {
			t.Errorf("%d images arrived, want 3", images)
		}
	})
}

func TestEmptyContentIsNeverSent(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		c, server := start(t, api, modeltest.Step{}, thinking(modeltest.Text(" \n")),
			thinking(modeltest.Together(modeltest.Text("\n"), modeltest.Bash("true"))))
		c.request.System = ""
		c.step()
		c.step()
		c.step()
		c.request.Messages[len(c.request.Messages)-1].Text = ""
		c.add(UserMessage(" "))
		c.step()
		if got := last(server); got.LastResult != "(empty)" || signedMessages(got) != 1 {
			t.Errorf("the server got %+v", got.Messages)
		}
	})
}

func TestReasoningSurvivesResultsAddedAfterAKill(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		c, server := start(t, api, thinking(modeltest.Together(modeltest.Bash("one"), modeltest.Bash("two"), modeltest.Bash("three"))))
		c.step()
		c.request.Messages = c.request.Messages[:3]
		c = c.restart(configFor(server, api))
		c.add(UserMessage("Resume."))
		c.mustFail("without results")
		server.TakeMalformed()

		c.request.Messages = answered(c.request.Messages)
		c.step()
		got := last(server).Messages
		expect.Holds(t, got[2].Text, "one")
		expect.Holds(t, got[3].Text, "interrupted")
		if got[4].Role != "tool" || got[5].Text != "Resume." || !got[1].Signed {
			t.Errorf("the server got %+v", got)
		}
	})
}

func TestReasoningComesBackUnchangedAfterARestart(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		c, server := start(t, api, thinking(modeltest.Bash("a <b> & c")), thinking(modeltest.Text("Hm.")), thinking(modeltest.Bash("d")))
		c.step()
		c.step()
		c.step()
		c.step()
		c.restart(configFor(server, api)).step()
		requests := server.Requests()
		if len(requests) != 5 || signedMessages(requests[4]) != 3 || !requests[4].Extends(requests[3]) ||
			gjson.Get(requests[4].Raw, "prompt_cache_key").Str != gjson.Get(requests[0].Raw, "prompt_cache_key").Str {
			t.Errorf("before the restart:\n%s\nafter it:\n%s", requests[3].Raw, requests[4].Raw)
		}
	})
}

func TestReasoningIsDroppedWhenTheModelChanges(t *testing.T) {
	eachAPI(t, func(t *testing.T, from modeltest.API) {
		eachAPI(t, func(t *testing.T, to modeltest.API) {
			step := thinking(modeltest.Together(modeltest.Text("First."), modeltest.Bash("ls")))
			if from != modeltest.Anthropic {
				step.Calls[0].ID = "functions.bash:0"
			}
			c, server := start(t, from, step)
			c.step()
			cfg := configFor(server, to)
			cfg.Model += "-other"
			c.client = converse(t, cfg).client
			c.add(UserMessage("Take over."))
			c.step()
			if got := last(server); signedMessages(got) != 0 || got.Messages[1].Text != "First." || len(got.Messages[1].Calls) != 1 {
				t.Errorf("the server got %s", got.Raw)
			}
		})
	})
}

func TestAFreshContextCarriesNoOldSignedBlock(t *testing.T) {
	for name, change := range map[string]func(*Request){
		"system prompt": func(r *Request) { r.System += " New rule." },
		"tools":         func(r *Request) { r.Tools = append([]Tool{{Name: "more"}}, r.Tools...) },
		"compaction":    func(r *Request) { r.Messages = append([]Message{UserMessage("Summary.")}, r.Messages[3:]...) },
	} {
		t.Run(name, func(t *testing.T) {
			server := modeltest.Start(t, modeltest.Script{Loop: []modeltest.Step{thinking(modeltest.Bash("ls"))}})
			c := converse(t, configFor(server, modeltest.Anthropic))
			c.step()
			c.step()
			change(&c.request)
			c.step()
			c.step()
			requests := server.Requests()
			if signedMessages(requests[2]) != 0 || signedMessages(requests[3]) != 1 || !requests[3].Extends(requests[2]) {
				t.Errorf("after the change:\n%s\n%s", requests[2].Raw, requests[3].Raw)
			}
		})
	}
}

func TestThirtyTurnsKeepTheCache(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		steps := slices.Repeat([]modeltest.Step{thinking(modeltest.Bash("ls")), modeltest.Text("So far so good.")}, 15)
		steps[10] = thinking(modeltest.Together(slices.Repeat([]modeltest.Step{modeltest.Bash("ls")}, 12)...))
		steps[21] = steps[10]
		server := serve(t, steps...)
		cfg := configFor(server, api)
		cfg.Model = strings.Replace(cfg.Model, modeltest.Model, "claude-sonnet-4-6", 1)
		c := converse(t, cfg)
		c.add(UserMessage(strings.Repeat("A long task. ", 2000)))
		for turn := range steps {
			usage := c.step().Usage
			if turn == 0 {
				continue
			}
			before, now := server.Requests()[turn-1], last(server)
			if !now.Extends(before) {
				t.Fatalf("request %d does not extend the one before it:\n%s\n%s", turn, before.Raw, now.Raw)
			}
			// The server's counts are shares of a total, so they are a little rough.
			if api == modeltest.Anthropic && (usage.CacheReadTokens < before.Tokens*8/10 || usage.CacheWriteTokens == 0) {
				t.Errorf("turn %d missed the cache of %d tokens: %+v", turn, before.Tokens, usage)
			}
		}
		u, write := c.spent, 3.75
		if api == modeltest.Anthropic {
			write = 6 // for an hour
		}
		want := (3*float64(u.InputTokens) + 15*float64(u.OutputTokens) + 0.3*float64(u.CacheReadTokens) + write*float64(u.CacheWriteTokens)) / 1e6
		if math.Abs(u.CostUSD-want) > 1e-9 || u.Unpriced {
			t.Errorf("spent %+v, want a cost of %v", u, want)
		}
	})
}

func TestAnyAnsweredHistoryIsAcceptedAndCachesAlike(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		c, _ := start(t, api)
		rapid.Check(t, func(t *rapid.T) {
			history := slices.Clone(c.request.Messages[:rapid.IntRange(0, len(c.request.Messages)).Draw(t, "kept")])
			for range rapid.IntRange(0, 6).Draw(t, "added") {
				m := Message{Role: rapid.SampledFrom([]Role{RoleUser, RoleAssistant, RoleTool}).Draw(t, "role"), Text: rapid.String().Draw(t, "text")}
				id := func(message, call int) string { return fmt.Sprintf("c%d_%d", message, call) }
				if m.Role == RoleTool {
					m.CallID = id(len(history)-rapid.IntRange(1, 3).Draw(t, "back"), rapid.IntRange(0, 2).Draw(t, "call"))
				}
				for call := 0; m.Role == RoleAssistant && call < 3 && rapid.Bool().Draw(t, "calls"); call++ {
					taken := func(m Message) bool { return len(m.Calls) > 0 && m.Calls[0].ID == id(len(history), 0) }
					if !slices.ContainsFunc(history, taken) {
						m.Calls = append(m.Calls, ToolCall{ID: id(len(history), call), Name: "bash", Arguments: "{}"})
					}
				}
				history = append(history, m)
			}
			c.request.Messages = answered(append(history, UserMessage("Go.")))
			if _, err := c.try(); err != nil {
				t.Fatal(err)
			}
			var fresh Cache
			fresh.update(c.client.name, c.client.format(), c.request)
			if !bytes.Equal(fresh.encoded, c.request.Cache.encoded) {
				t.Fatalf("cached:\n%s\nfresh:\n%s", c.request.Cache.encoded, fresh.encoded)
			}
		})
	})
}

// grow adds one tool step with a result of 2 KB.
func grow(request *Request) {
	id := fmt.Sprint("call_", len(request.Messages))
	request.Messages = append(request.Messages,
		Message{Role: RoleAssistant, Calls: []ToolCall{{ID: id, Name: "bash", Arguments: `{"command":"ls"}`}}},
		ToolResult(id, strings.Repeat("a line of output\n", 120), false))
}

func TestAStepEncodesOnlyWhatItAdds(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		c, _ := start(t, api)
		const steps = 1000
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		var body [][]byte
		for range steps {
			grow(&c.request)
			c.request.Cache.update(c.client.name, c.client.format(), c.request)
			body = c.client.format().body(c.request.Cache)
		}
		runtime.ReadMemStats(&after)
		// Encoding or copying the whole history at each step would take 500 times its size.
		whole := bytes.Join(body, nil)
		if ratio := (after.TotalAlloc - before.TotalAlloc) / uint64(len(whole)); ratio > 40 || !json.Valid(whole) {
			t.Errorf("allocated %d times the request's size; valid: %v", ratio, json.Valid(whole))
		}
	})
}

// answered makes generated messages into a history of the kind that a worker keeps: each call is
// followed at once by exactly one result.
func answered(messages []Message) []Message {
	repaired := make([]Message, 0, len(messages))
	for i, message := range messages {
		if message.Role == RoleTool {
			continue
		}
		repaired = append(repaired, message)
		if len(message.Calls) == 0 {
			continue
		}
		answers := messages[i+1:]
		if next := slices.IndexFunc(answers, func(m Message) bool { return m.Role == RoleAssistant }); next >= 0 {
			answers = answers[:next]
		}
		for _, call := range message.Calls {
			result := ToolResult(call.ID, "interrupted", true)
			if at := slices.IndexFunc(answers, func(m Message) bool { return m.CallID == call.ID }); at >= 0 {
				result = answers[at]
			}
			repaired = append(repaired, result)
		}
	}
	return repaired
}

func TestAStoredSchemaIsSentAsItWasAtFirst(t *testing.T) {
	first := Tool{Name: "t", Schema: json.RawMessage(`{"type": "object", "description": "<a> & b"}`)}
	var stored Tool
	if data, err := json.Marshal(first); err != nil || json.Unmarshal(data, &stored) != nil {
		t.Fatal(err)
	}
	for _, format := range []format{messagesFormat{}, responsesFormat{}, chatFormat{}, lentFormat{}} {
		expect.Equal(t, string(format.head("", []Tool{stored})), string(format.head("", []Tool{first})))
	}
}
