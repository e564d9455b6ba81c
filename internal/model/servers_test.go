package model

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

// These tests replay the habits of particular servers.

const (
	chatStop = `{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":50,"completion_tokens":5}}`
	done     = "[DONE]"
)

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func callPart(prefix, name, arguments string) string {
	return delta(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, prefix, name, arguments))
}

func TestTwoCallsHoweverTheyAreNumbered(t *testing.T) {
	const one, two = `{"command":"one"}`, `{"command":"two"}`
	for name, parts := range map[string][]string{
		"both at index 0": {callPart(`"index":0,"id":"a",`, "bash", one), callPart(`"index":0,"id":"b",`, "bash", two)},
		"no index":        {callPart(`"id":"a",`, "bash", one), callPart(`"id":"b",`, "bash", two)},
		"no index or id":  {callPart("", "bash", one), callPart(`"id":"",`, "bash", two)},
		"the same id":     {callPart(`"index":0,"id":"a",`, "bash", one), callPart(`"index":1,"id":"a",`, "bash", two)},
		"index 0, in parts": {
			callPart(`"id":"a",`, "bash", one[:5]), callPart("", "", one[5:]), callPart(`"id":"b",`, "bash", ""), callPart("", "", two),
		},
		"interleaved": {
			callPart(`"index":0,"id":"a",`, "bash", one[:5]), callPart(`"index":1,"id":"b",`, "bash", two[:5]),
			callPart(`"index":0,"id":"a",`, "bash", one[5:]), callPart(`"index":1,"id":"new",`, "", two[5:]),
		},
		"arguments as objects": {
			delta(`"tool_calls":[{"function":{"name":"bash","arguments":` + one + `}},{"function":{"name":"bash","arguments":` + two + `}}]`),
		},
	} {
		t.Run(name, func(t *testing.T) {
			reply := events(append(parts, chatStop, done)...)
			c, _ := start(t, modeltest.Chat, reply, reply)
			for range 2 { // the second reply repeats the ids of the first
				var got []string
				for _, call := range c.step().Message.Calls {
					got = append(got, call.Name+call.Arguments+call.Invalid)
				}
				if diff := cmp.Diff([]string{"bash" + one, "bash" + two}, got); diff != "" {
					t.Error(diff)
				}
			}
			c.step()
		})
	}
}

func TestCutArgumentsRunNothingAndKeepTheHistoryValid(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		for _, test := range []struct {
			arguments string
			truncated bool
		}{{`{"command":"rm -rf build/ca`, false}, {`["ls"]`, false}, {"", true}} {
			step := thinking(modeltest.Together(modeltest.Bash("ls"), modeltest.Tool("bash", test.arguments)))
			step.Truncated = test.truncated
			c, server := start(t, api, step)
			reply := c.step()
			calls := reply.Message.Calls
			if len(calls) != 2 || calls[0].Invalid == "" || calls[1].Invalid == "" || calls[1].Arguments != "{}" ||
				reply.Truncated != test.truncated {
				t.Errorf("%q gave %+v", test.arguments, reply)
			}
			c.restart(configFor(server, api)).step()
		}
	})
}

func TestCommentLinesAreSkipped(t *testing.T) {
	raw := ": OPENROUTER PROCESSING\r\n\r\ndata:" + delta(`"content":"Hi"`) +
		"\r\n\r\n: more\r\n\r\ndata: \r\n\r\ndata: " + chatStop + "\r\n\r\n"
	c, _ := start(t, modeltest.Chat, modeltest.Step{Raw: raw})
	if got := c.step().Message.Text; got != "Hi" || len(c.waits) > 0 {
		t.Errorf("got %q after %v", got, c.waits)
	}
}

func TestAnErrorInsideHTTP200FailsTheRequest(t *testing.T) {
	const problem = `{"error":{"code":400,"message":"Provider returned error","metadata":{"raw":"bad schema"}}}`
	for name, step := range map[string]modeltest.Step{
		"as an event":   events(delta(`"content":"Hi"`), problem, chatStop, done),
		"in the choice": events(`{"choices":[{"finish_reason":"error",` + problem[1:] + `]}`),
		"as the body":   {Raw: problem, Headers: map[string]string{"content-type": "application/json"}},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := start(t, modeltest.Chat, step)
			c.mustFail("Provider returned error: bad schema")
		})
	}
}

func TestAPassingErrorInsideAStreamIsRetried(t *testing.T) {
	for api, problem := range map[modeltest.API]string{
		modeltest.Anthropic: `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`,
		modeltest.Responses: `{"type":"response.failed","response":{"error":{"code":"server_error","message":"Sorry"}}}`,
		modeltest.Chat:      `{"error":{"code":502,"message":"Upstream went away"}}`,
	} {
		c, _ := start(t, api, events(problem), modeltest.Text("Fine."))
		if got := c.step().Message.Text; got != "Fine." || len(c.waits) != 1 {
			t.Errorf("%s: got %q after %v", api, got, c.waits)
		}
	}
}

func TestAnEventOfTwoMegabytes(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		command := strings.Repeat("x", 4<<20) // sent in two halves
		c, _ := start(t, api, modeltest.Bash(command))
		if got := c.step().Message.Calls[0].Arguments; gjson.Get(got, "command").Str != command {
			t.Errorf("got %d bytes of arguments", len(got))
		}
	})
}

func TestAStreamWithNoFinishFrameIsRetried(t *testing.T) {
	half := delta(`"content":"Half a"`)
	for name, step := range map[string]modeltest.Step{"ends": events(half), "says done": events(half, done), "torn": events(half, `{"choi`)} {
		c, _ := start(t, modeltest.Chat, step, modeltest.Text("Whole."))
		if got := c.step().Message.Text; got != "Whole." || c.streamed != got || c.restarts != 1 {
			t.Errorf("%s: got %q, streamed %q, %d restarts", name, got, c.streamed, c.restarts)
		}
	}
}

func TestAServerThatHoldsAFinishedStreamOpen(t *testing.T) {
	step := events(delta(`"content":"Hi"`), chatStop, done)
	step.Stall = "never"
	c, _ := start(t, modeltest.Chat, step)
	if got := c.step().Message.Text; got != "Hi" {
		t.Errorf("got %q", got)
	}
}

func TestAConnectionThatTheServerClosedCostsNoWait(t *testing.T) {
	var used sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, events(chatStop, done).Raw)
	}))
	defer server.Close()
	c := converse(t, configWith("GOALPOST_MODEL=openai/m", "OPENAI_BASE_URL="+server.URL))
	c.step()
	c.step()
	if len(c.waits) > 0 {
		t.Errorf("waits %v", c.waits)
	}
}

func TestMissingUsageIsEstimatedAndMarked(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		step := modeltest.Step{Text: strings.Repeat("word ", 80), NoUsage: true}
		c, _ := start(t, api, step, step)
		c.add(UserMessage(strings.Repeat("word ", 800)))
		if u := c.step().Usage; !u.Estimated || u.OutputTokens != 100 || u.InputTokens < 1000 || u.InputTokens > 1100 {
			t.Errorf("usage %+v", u)
		}
		c.step()
		if len(c.warnings) != 1 || !strings.Contains(c.warnings[0], "estimates") {
			t.Errorf("warnings %q", c.warnings)
		}
	})
}

func TestTheUserIsToldOnceOfATruncatedPrompt(t *testing.T) {
	short := modeltest.Step{Text: "Ok.", Usage: &modeltest.Usage{Input: 4096, Output: 1}}
	c, _ := start(t, modeltest.Chat, modeltest.Text("Ok."), short, short)
	c.add(UserMessage(strings.Repeat("word ", 10000)))
	c.step()
	if len(c.warnings) != 0 {
		t.Fatalf("warned of an honest count: %q", c.warnings)
	}
	c.step()
	c.step()
	if len(c.warnings) != 1 {
		t.Fatalf("warnings %q", c.warnings)
	}
	expect.Holds(t, c.warnings[0], "truncating", "4096", "context_window")
}

func TestWhatServersWantBack(t *testing.T) {
	for name, test := range map[string]struct {
		api   modeltest.API
		reply modeltest.Step
		path  string
		want  string
	}{
		"Gemini's signature": {
			modeltest.Chat, events(callPart(`"id":"a","extra_content":{"google":{"thought_signature":"c2ln+/="}},`, "bash", "{}"), chatStop),
			"messages.2.tool_calls.0.extra_content", `{"google":{"thought_signature":"c2ln+/="}}`,
		},
		"DeepSeek's empty reasoning": {
			modeltest.Chat, events(delta(`"reasoning_content":""`), callPart(`"id":"a",`, "bash", "{}"), chatStop),
			"messages.2.reasoning_content", `""`,
		},
		"OpenRouter's details": {
			modeltest.Chat, events(
				delta(`"reasoning_details":[{"type":"reasoning.text","text":"a ","index":0}]`),
				delta(`"reasoning_details":[{"type":"reasoning.text","text":"b","index":0}]`),
				delta(`"reasoning_details":[{"type":"reasoning.text","signature":"s","index":0},{"type":"reasoning.encrypted","data":"d"}]`),
				delta(`"content":"Hi"`), chatStop),
			"messages.2.reasoning_details",
			`[{"index":0,"signature":"s","text":"a b","type":"reasoning.text"},{"data":"d","type":"reasoning.encrypted"}]`,
		},
		"a message's phase": {
			modeltest.Responses, events(
				`{"type":"response.output_item.done",`+
					`"item":{"type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Hi"}]}}`,
				`{"type":"response.output_item.done","item":{"type":"reasoning","id":"rs_1","encrypted_content":"led to nothing"}}`,
				`{"type":"response.completed","response":{}}`),
			"input.#.phase", `["commentary"]`,
		},
		"redacted thinking": {
			modeltest.Anthropic, events(
				`{"type":"content_block_start","index":0,"content_block":{"type":"redacted_thinking","data":"opaque"}}`,
				`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":"Hi"}}`,
				`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`),
			"messages.1.content", `[{"data":"opaque","type":"redacted_thinking"},{"text":"Hi","type":"text"}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, server := start(t, test.api, test.reply)
			c.step()
			c.restart(configFor(server, test.api)).step()
			if got := gjson.Get(last(server).Raw, test.path).Raw; got != test.want {
				t.Errorf("sent back %s, want %s", got, test.want)
			}
		})
	}
}

func TestResponsesWithTheFewestEvents(t *testing.T) {
	c, _ := start(t, modeltest.Responses, events(
		`{"type":"response.output_item.done","item":{"call_id":"c","name":"bash","type":"function_call","arguments":"{}"}}`,
		`{"type":"response.completed","response":{"id":"r","usage":{"input_tokens":1000,"output_tokens":10}}}`,
	), events(
		`{"type":"response.completed",`+
			`"response":{"output":[{"type":"message","content":[{"text":"One."}]},{"type":"message","content":[{"text":"Two."}]}]}}`,
	))
	if reply := c.step(); len(reply.Message.Calls) != 1 || reply.Usage.Tokens() != 1010 {
		t.Errorf("got %+v", reply)
	}
	if got := c.step().Message.Text; got != "One.\n\nTwo." || c.streamed != got {
		t.Errorf("got %q, streamed %q", got, c.streamed)
	}
}

// FuzzStream checks that whatever a server sends, a reply that is taken can be sent back as JSON.
func FuzzStream(f *testing.F) {
	f.Add(events(callPart(`"id":"a","extra_content":{},`, "bash", `{"a`),
		delta(`"reasoning_details":[{"type":{}},{"type":"text"}]`), chatStop).Raw)
	f.Add(events(`{"type":"response.completed","response":{"output":[{"type":"reasoning","content":[1]},{"type":"function_call"}]}}`).Raw)
	f.Add(events(`{"type":"content_block_start","content_block":{"type":"thinking","signature":"s"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","input":{"a":1}}}`,
		`{"type":"content_block_stop","index":1}`, `{"type":"message_delta","delta":{"stop_reason":"tool_use"}}`).Raw)
	f.Add(`[{"error":{"code":429,"message":"retry in 1.5s, limit 200 > 1000"}}]`)
	f.Fuzz(func(t *testing.T, body string) {
		if describedFault(http.StatusBadRequest, nil, body).detail == "" {
			t.Error("an error with no cause")
		}
		for _, format := range []streamFormat{messagesFormat{}, responsesFormat{}, chatFormat{}} {
			stream := &watchedStream{ReadCloser: io.NopCloser(strings.NewReader(body)), timer: time.NewTimer(time.Hour), patience: time.Hour}
			draft := &draft{}
			draft.reader = format.newReader(draft)
			if _, err := readEvents(&http.Response{Body: stream}, stream, draft); err != nil {
				continue
			}
			request, cache := Request{Tools: bash, Messages: []Message{UserMessage("Go.")}}, &Cache{}
			cache.update("m", format, request)
			request.Cache = cache
			request.Messages = answered(append(request.Messages, draft.message(request)))
			cache.update("m", format, request)
			if sent := bytes.Join(format.body(cache), nil); !isObject(string(sent)) {
				t.Errorf("would send %s", sent)
			}
		}
	})
}
