package model

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/google/go-cmp/cmp"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

// Requests are encoded here, a message at a time, and not by the SDKs. A field that an SDK's own
// parameter types do not have would be lost on the way through them.
func TestRequestsFitTheSDKsTypes(t *testing.T) {
	for api, params := range map[modeltest.API]any{
		modeltest.Anthropic: &anthropic.MessageNewParams{},
		modeltest.Responses: &responses.ResponseNewParams{},
		modeltest.Chat:      &openai.ChatCompletionNewParams{},
	} {
		t.Run(string(api), func(t *testing.T) {
			step := modeltest.Together(modeltest.Text("Looking."), modeltest.Bash("ls"))
			if api == modeltest.Anthropic {
				step = thinking(step)
			}
			server := serve(t, step)
			cfg := configFor(server, api)
			cfg.Model += "-claude-opus-5"
			cfg.Models = map[string]config.Model{cfg.Model: {MaxOutputTokens: 1000}}
			c := converse(t, cfg)
			c.add(UserMessage("See.", pixel))
			id := c.step().Message.Calls[0].ID
			c.request.Messages[3] = ToolResult(id, "Failed.", true, pixel)
			c.step()

			var sent, kept map[string]any
			raw := []byte(last(server).Raw)
			for _, err := range []error{json.Unmarshal(raw, &sent), json.Unmarshal(raw, params), json.Unmarshal(encode(params), &kept)} {
				if err != nil {
					t.Fatal(err)
				}
			}
			delete(sent, "stream") // the SDKs add it outside their types
			if diff := cmp.Diff(sent, kept); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnthropicGetsTheHeadersThatItsSDKSends(t *testing.T) {
	var want http.Header
	sdk := anthropic.Client{Options: []option.RequestOption{
		option.WithBaseURL("http://localhost"), option.WithAPIKey("key"), option.WithMaxRetries(0),
		option.WithMiddleware(func(request *http.Request, _ option.MiddlewareNext) (*http.Response, error) {
			want = request.Header
			return nil, io.EOF
		}),
	}}
	expect.Error(t, sdk.Get(t.Context(), "v1/models", nil, nil), "EOF")
	e, _ := findEndpoint(configWith("ANTHROPIC_API_KEY=key"), "anthropic")
	for _, name := range []string{"Anthropic-Version", "Authorization", "X-Api-Key"} {
		expect.Equal(t, e.header().Get(name), want.Get(name))
	}
}

func TestOnlyAModelThatReasonsIsAskedForItsReasoning(t *testing.T) {
	for name, want := range map[string]bool{"gpt-4.1": false, "ft:gpt-4o-mini:acme::1": false, "gpt-5.6-sol": true, "o3": true} {
		if head := (responsesFormat{asking{model: name}}).head("", nil); bytes.Contains(head, []byte("encrypted_content")) != want {
			t.Errorf("%s", head)
		}
	}
}

func TestAClaudeThatThinksHasRoomForIt(t *testing.T) {
	for name, want := range map[string]string{
		"claude-sonnet-5-6": `[64000,"adaptive"]`, "claude-opus-4-6": `[64000,"adaptive"]`,
		"us.anthropic.claude-fable-5-1-v1:0": `[64000,"adaptive"]`,
		"claude-haiku-4-5-20251001":          "[32000]", "claude-3-5-haiku": "[32000]", "local": "[32000]",
	} {
		server := serve(t)
		converse(t, configWith(append(server.EnvFor(modeltest.Anthropic), "GOALPOST_MODEL=anthropic/"+name)...)).step()
		expect.Equal(t, gjson.Get(last(server).Raw, "[max_tokens,thinking.type]").Raw, want)
	}
}

// BenchmarkStep times a whole request on loopback, to a server that does no work.
func BenchmarkStep(b *testing.B) {
	reply := events(callPart(`"id":"a",`, "bash", `{"command":"ls"}`), chatStop, done).Raw
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, reply)
	}))
	defer server.Close()
	for _, steps := range []int{1, 250, 2000} {
		b.Run("history="+strconv.Itoa(steps), func(b *testing.B) {
			c := converse(b, configWith("GOALPOST_MODEL=openai/m", "OPENAI_BASE_URL="+server.URL))
			for range steps {
				grow(&c.request)
			}
			c.step()
			b.ReportAllocs()
			for b.Loop() {
				if _, err := c.try(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
