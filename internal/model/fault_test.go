package model

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
	"goalpost/internal/worker"
)

func limited(retryAfter string) modeltest.Step {
	return modeltest.Step{Status: 429, Error: "Slow down.", Headers: map[string]string{"retry-after": retryAfter}}
}

func TestPassingFaultsAreWaitedOutVisibly(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		c, server := start(t, api, limited("0"), modeltest.Step{Status: 529}, modeltest.Step{Status: 500},
			modeltest.Step{Text: "Half a sentence", Cut: true}, modeltest.Text("Whole."))
		reply := c.step()
		if reply.Message.Text != "Whole." || c.streamed != "Whole." || c.restarts != 1 || len(c.waits) != 4 {
			t.Fatalf("got %+v, streamed %q, %d restarts, waits %v", reply, c.streamed, c.restarts, c.waits)
		}
		for i, cause := range []string{"rate limit (HTTP 429: Slow down.)", "overloaded", "server error", "stream cut"} {
			expect.Holds(t, c.waits[i].cause, cause)
			if !c.waits[i].over || server.Requests()[i].Raw != last(server).Raw {
				t.Errorf("wait %d is not over, or the retry was another request", i)
			}
		}
		if c.spent.Requests != 2 || c.spent.Tokens() <= reply.Usage.Tokens() {
			t.Errorf("the cut reply was not counted: %+v", c.spent)
		}
	})
}

func TestAWaitLastsUntilTheStatedTimeAndCanBeCancelled(t *testing.T) {
	c, server := start(t, modeltest.Anthropic, limited("3600"))
	ctx, cancel := context.WithCancel(t.Context())
	c.onWait = cancel
	before := time.Now()
	_, err := c.client.Stream(ctx, c.request, c.hooks())
	if !errors.Is(err, context.Canceled) || len(server.Requests()) != 1 || !c.waits[0].over {
		t.Fatalf("error %v, waits %v", err, c.waits)
	}
	if until := c.waits[0].until; until.Before(before.Add(time.Hour)) || until.After(time.Now().Add(time.Hour)) {
		t.Errorf("waiting until %v, want an hour from %v", until, before)
	}
}

func TestWaitsAreBounded(t *testing.T) {
	c, _ := start(t, modeltest.Chat, limited("86400"))
	c.mustFail("Slow down.", "too long to wait")
	for attempts, step := range map[int]modeltest.Step{20: limited("0"), 8: {Text: "Half", Cut: true}} {
		c, server := start(t, modeltest.Chat, slices.Repeat([]modeltest.Step{step}, 30)...)
		c.mustFail("tried")
		if got := len(server.Requests()); got != attempts {
			t.Errorf("%d attempts, want %d", got, attempts)
		}
	}
}

func TestEveryAttemptMustBeAdmitted(t *testing.T) {
	c, server := start(t, modeltest.Chat, limited("0"))
	c.admits = 1
	if _, err := c.try(); !errors.Is(err, worker.ErrHalted) || len(server.Requests()) != 1 {
		t.Errorf("error %v after %d requests", err, len(server.Requests()))
	}
}

func TestAStalledStreamIsGivenUp(t *testing.T) {
	for name, step := range map[string]modeltest.Step{"before it starts": {Hold: "never"}, "halfway": {Text: "Half", Stall: "never"}} {
		t.Run(name, func(t *testing.T) {
			server := modeltest.Start(t, modeltest.Script{Loop: []modeltest.Step{step}})
			c := converse(t, configFor(server, modeltest.Anthropic))
			c.client.patience.silence = 50 * time.Millisecond
			c.onWait = func() {
				c.client.patience.silence = time.Minute
				server.Release("never")
			}
			c.step()
			expect.Holds(t, c.waits[0].cause, "sent nothing for 50ms")
		})
	}
}

func TestCancellingDropsTheRequestAndCountsItsCost(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		c, server := start(t, api, modeltest.Step{Text: "Half", Stall: "never"})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := c.client.Stream(ctx, c.request, Hooks{Meter: c, Text: func(string) { cancel() }})
		if !errors.Is(err, context.Canceled) || c.spent.Tokens() == 0 || len(c.waits) > 0 {
			t.Errorf("error %v, spent %+v, waits %v", err, c.spent, c.waits)
		}
		server.Wait(t, func(r modeltest.Request) bool { return !r.Finished.IsZero() })
	})
}

func TestAServerThatIsNotThere(t *testing.T) {
	c, server := start(t, modeltest.Chat)
	c.step()
	server.Close()
	c.mustFail("cannot reach the server", "tried 12 times")
	converse(t, configFor(server, modeltest.Chat)).mustFail("cannot reach the server", "tried 2 times")
}

func TestErrorsGiveTheCauseAndNeverTheKey(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		const key = "sk-wrong-0123456789"
		c, _ := start(t, api)
		c.client.connection.key = key
		_, err := c.try()
		if err == nil || strings.Contains(err.Error(), key) {
			t.Fatalf("got %v", err)
		}
		expect.Holds(t, err.Error(), "HTTP 401", "Incorrect API key provided: [key]", "_API_KEY")
	})
	for want, step := range map[string]modeltest.Step{
		"No such model. (check the model's name": modeltest.Fail(404, "No such \x1b[31mmodel."),
		`set api = "responses"`: modeltest.Fail(400,
			"Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead."),
		"HTTP 400: plain words":              {Status: 400, Raw: "plain\nwords"},
		"HTTP 422: a bare string":            {Status: 422, Raw: `{"error":"a bare string"}`},
		"redirects to /elsewhere":            {Status: 307, Headers: map[string]string{"location": "/elsewhere"}},
		"is its address right":               {Raw: "<html>Sign in</html>"},
		"declined to answer: content_filter": events(`{"choices":[{"finish_reason":"content_filter"}]}`),
		"HTTP 503: Not now.":                 {Status: 503, Error: "Not now.", Headers: map[string]string{"x-should-retry": "false"}},
	} {
		c, _ := start(t, modeltest.Chat, step)
		c.mustFail(want)
	}
}

func TestOverflowTeachesTheWindow(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		server := modeltest.Start(t, modeltest.Script{ContextWindow: 2000})
		c := converse(t, configFor(server, api))
		c.add(UserMessage(strings.Repeat("word ", 2000)))
		if _, err := c.try(); !errors.Is(err, ErrOverflow) || c.client.ContextWindow() != 2000 || len(c.waits) > 0 {
			t.Errorf("error %v, window %d, waits %v", err, c.client.ContextWindow(), c.waits)
		}
	})
}

func TestRefusedReasoningIsLeftOut(t *testing.T) {
	c, server := start(t, modeltest.Anthropic, thinking(modeltest.Bash("ls")),
		modeltest.Fail(400, "messages.1.content.0: Invalid `signature` in `thinking` block"), thinking(modeltest.Bash("ls")))
	c.step()
	c.step()
	c.step()
	requests := server.Requests()
	if signedMessages(requests[2]) != 0 || signedMessages(requests[3]) != 1 || !requests[3].Extends(requests[2]) {
		t.Errorf("after the refusal:\n%s\n%s", requests[2].Raw, requests[3].Raw)
	}
}

func TestARefusedImageDoesNotEndTheConversation(t *testing.T) {
	refusal := modeltest.Fail(400, "This model does not support image input.")
	c, server := start(t, modeltest.Chat, refusal, modeltest.Text("Ok."), refusal)
	c.add(UserMessage("Look.", pixel))
	c.step()
	if got := last(server).Messages[1]; got.Images != 0 || !strings.Contains(got.Text, "left out") || len(c.warnings) != 1 {
		t.Errorf("sent %+v, warned %q", got, c.warnings)
	}
	c.mustFail("does not support image") // with nothing more to leave out
}

func TestFaultsAsServersWordThem(t *testing.T) {
	for _, test := range []struct {
		status int
		body   string
		kind   faultKind
		window int64
	}{
		{400, `{"error":{"message":"prompt is too long: 213462 tokens > 200000 maximum"}}`, faultOverflow, 200000},
		{400, `{"error":{"message":"input length and max_tokens exceed context limit: 188240 + 32000 > 200000"}}`, faultOverflow, 200000},
		{
			0, `{"type":"error","code":"context_length_exceeded","message":"Your input exceeds the context window of this model."}`,
			faultOverflow, 0,
		},
		{400, `{"error":{"message":"Input tokens exceed the configured limit of 272000 tokens."}}`, faultOverflow, 272000},
		{
			400, `{"object":"error","message":"This model's maximum context length is 4096 tokens. However, you requested 5000"}`,
			faultOverflow, 4096,
		},
		{
			400, `[{"error":{"code":400,"message":"The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)."}}]`,
			faultOverflow, 1048575,
		},
		{400, `{"error":"This model's maximum prompt length is 131072 but the request contains 537812 tokens."}`, faultOverflow, 131072},
		{
			400, `{"error":{"type":"exceed_context_size_error",` +
				`"message":"request (9031 tokens) exceeds the available context size (4096 tokens), try increasing it"}}`,
			faultOverflow, 4096,
		},
		{400, `{"error":{"message":"prompt token count of 130389 exceeds the limit of 128000"}}`, faultOverflow, 128000},
		{400, `{"message":"Input is too long for requested model."}`, faultOverflow, 0},
		{413, `<html>Request Entity Too Large</html>`, faultOverflow, 0},
		{429, `{"error":{"message":"Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000."}}`, faultOverflow, 0},
		{429, `{"message":"Too many tokens, please wait: token limit reached."}`, faultRateLimit, 0},
		{
			429, `[{"error":{"code":429,"message":"You exceeded your current quota, please check your plan and billing details. ` +
				`Please retry in 7s."}}]`,
			faultRateLimit, 0,
		},
		{429, `{"error":{"type":"insufficient_quota","message":"You exceeded your current quota."}}`, faultFinal, 0},
		{429, `{"error":{"code":"credit_balance_exhausted"}}`, faultFinal, 0},
		{429, `{"error":{"code":"organization_usage_limit_exceeded"}}`, faultFinal, 0},
		{429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, faultFinal, 0},
		{402, `{"error":{"message":"Insufficient Balance"}}`, faultFinal, 0},
		{
			400, "{\"error\":{\"message\":\"Invalid `signature` in `thinking` block. The block is bound to a different conversation.\"}}",
			faultNative, 0,
		},
		{429, "{\"error\":{\"message\":\"Invalid `signature` in `thinking` block\"}}", faultNative, 0},
		{400, `{"error":{"code":"invalid_encrypted_content"}}`, faultNative, 0},
		{500, `{"error":{"message":"image input is not supported - hint: you may need to provide the mmproj"}}`, faultImage, 0},
		{503, `{"error":{"message":"Loading model"}}`, faultOverload, 0},
		{0, `{"type":"error","error":{"type":"api_error","message":"Internal server error"}}`, faultServer, 0},
		{0, `{"error":{"code":"slow_down"}}`, faultRateLimit, 0},
		{0, `{"error":"something unheard of"}`, faultFinal, 0},
	} {
		if f := describedFault(test.status, nil, test.body); f.kind != test.kind || f.window != test.window {
			t.Errorf("%d %s\nis %+v, want kind %d and window %d", test.status, test.body, *f, test.kind, test.window)
		}
	}
}

func TestStatedResets(t *testing.T) {
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		headers []string
		said    string
		want    time.Duration
	}{
		{[]string{"retry-after", "1.5"}, "", 1500 * time.Millisecond},
		{[]string{"retry-after", "2", "retry-after-ms", "1200"}, "", 1200 * time.Millisecond},
		{[]string{"retry-after", "Tue, 01 Jan 2030 00:10:00 GMT"}, "", 10 * time.Minute},
		{[]string{"retry-after", "soon"}, "please try again in 1m26.4s.", 86400 * time.Millisecond},
		{[]string{
			"anthropic-ratelimit-tokens-remaining", "0", "anthropic-ratelimit-tokens-reset", "2030-01-01T00:00:30Z",
			"anthropic-ratelimit-requests-remaining", "9", "anthropic-ratelimit-requests-reset", "2030-01-01T01:00:00Z",
		}, "", 30 * time.Second},
		{[]string{"x-ratelimit-remaining-requests", "0", "x-ratelimit-reset-requests", "6m0s"}, "", 6 * time.Minute},
		{[]string{"x-ratelimit-remaining", "0", "x-ratelimit-reset", "1893456005000"}, "", 5 * time.Second},
	} {
		header := http.Header{}
		for pair := range slices.Chunk(test.headers, 2) {
			header.Set(pair[0], pair[1])
		}
		if got := statedReset(header, test.said, true, now).Sub(now); got != test.want {
			t.Errorf("%v %q: %v, want %v", test.headers, test.said, got, test.want)
		}
	}
}
