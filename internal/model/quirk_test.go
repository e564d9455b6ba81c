package model

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"goalpost/internal/config"
	"goalpost/internal/dev/expect"
	"goalpost/internal/dev/modeltest"
)

// startAs is start with a model's name and an effort.
func startAs(t *testing.T, api modeltest.API, name, effort string, steps ...modeltest.Step) (*conversation, *modeltest.Server) {
	t.Helper()
	server := serve(t, steps...)
	cfg := configFor(server, api)
	cfg.Model, cfg.Effort = strings.Replace(cfg.Model, modeltest.Model, name, 1), effort
	cfg.Models = map[string]config.Model{cfg.Model: {MaxOutputTokens: 1000}}
	return converse(t, cfg), server
}

func TestEffort(t *testing.T) {
	for _, test := range []struct {
		api                modeltest.API
		name, effort, want string
	}{
		{modeltest.Anthropic, "claude-opus-5-6", "", `[{"effort":"high"},{"display":"summarized","type":"adaptive"}]`},
		{modeltest.Anthropic, "claude-opus-5-6", "max", `[{"effort":"max"},{"display":"summarized","type":"adaptive"}]`},
		{modeltest.Anthropic, "claude-haiku-4-5", "", `[]`},
		{modeltest.Responses, "gpt-5.4", "", `[{"effort":"high","summary":"auto"}]`},
		{modeltest.Responses, "gpt-5.4", "low", `[{"effort":"low","summary":"auto"}]`},
		{modeltest.Responses, "gpt-4.1", "", `[]`},
		{modeltest.Chat, "qwen", "", `[]`},
		{modeltest.Chat, "qwen", "low", `["low"]`},
	} {
		const fields = "[output_config,thinking,reasoning,reasoning_effort]"
		c, server := startAs(t, test.api, test.name, test.effort)
		c.step()
		expect.Equal(t, gjson.Get(last(server).Raw, fields).Raw, test.want)
		c.request.Tools = nil // a quick question
		c.step()
		expect.Equal(t, gjson.Get(last(server).Raw, fields).Raw, "[]")
	}
}

func TestARefusalTeachesTheServersWays(t *testing.T) {
	for _, test := range []struct {
		api                       modeltest.API
		name, refusal, path, want string
	}{
		{
			modeltest.Chat, "deployment",
			"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
			"{max_tokens,max_completion_tokens}", `{"max_completion_tokens":1000}`,
		},
		{
			modeltest.Responses, "gpt-5.4", "Your organization must be verified to generate reasoning summaries.",
			"reasoning", `{"effort":"high"}`,
		},
		{
			modeltest.Anthropic, "claude-opus-5", "system.0.cache_control.ephemeral.ttl: Extra inputs are not permitted",
			"[system.0.cache_control,messages.0.content.0.cache_control]", `[{"type":"ephemeral"},{"type":"ephemeral"}]`,
		},
		{modeltest.Anthropic, "claude-opus-5", "thinking.adaptive.display: Extra inputs are not permitted", "thinking", `{"type":"adaptive"}`},
		{modeltest.Anthropic, "claude-opus-5", "output_config: Extra inputs are not permitted", "output_config", ""},
	} {
		c, server := startAs(t, test.api, test.name, "", modeltest.Fail(400, test.refusal))
		c.step()
		c.step()
		requests := server.Requests()
		expect.Equal(t, len(requests), 3)
		expect.Equal(t, gjson.Get(requests[1].Raw, test.path).Raw, test.want)
		expect.Equal(t, requests[2].Extends(requests[1]), true)
	}
}

func TestAnEffortThatTheUserChoseIsNeverDropped(t *testing.T) {
	c, server := startAs(t, modeltest.Anthropic, "claude-opus-5", "none", modeltest.Fail(400, "output_config.effort: Input should be 'low'"))
	c.mustFail("Input should be 'low'")
	expect.Equal(t, len(server.Requests()), 1)
}

func TestOnlyBlocksAreMarkedForTheCacheAndForAnHour(t *testing.T) {
	c, server := start(t, modeltest.Anthropic, modeltest.Bash("ls"))
	c.step()
	c.step()
	const markers = "{cache_control,\"prompt\":system.0.cache_control.ttl,\"last\":messages.2.content.0.cache_control.ttl}"
	expect.Equal(t, gjson.Get(last(server).Raw, markers).Raw, `{"prompt":"1h","last":"1h"}`)
}

// The refusals are those of llama.cpp with the template of Mistral Nemo.
func TestMistralsTemplate(t *testing.T) {
	c, server := start(t, modeltest.Chat, modeltest.Bash("ls"),
		modeltest.Fail(500, "Error: Jinja Exception: After the optional system message, conversation roles must alternate user/assistant/..."),
		modeltest.Fail(500, "Error: Jinja Exception: Tool call IDs should be alphanumeric strings with length 9!"),
		modeltest.Text("Ok."), modeltest.Text("Ok."), modeltest.Fail(500, "Error: Jinja Exception: Something else"))
	c.step()
	c.add(UserMessage("Go on."), UserMessage("Resume."))
	c.step()
	c.step()
	var roles []string
	for _, m := range last(server).Messages {
		roles = append(roles, m.Role)
	}
	expect.Equal(t, strings.Join(roles, " "), "user assistant tool assistant user assistant user assistant user")
	expect.Equal(t, len(last(server).Messages[2].CallID), 9)
	c.mustFail("chat template refuses the conversation: Something else")
	expect.Equal(t, len(c.waits), 0)
}

func TestThinkingIsShownApartFromTheAnswer(t *testing.T) {
	eachAPI(t, func(t *testing.T, api modeltest.API) {
		step := thinking(modeltest.Text("Yes."))
		c, _ := start(t, api, step, thinking(modeltest.Bash("ls")))
		expect.Equal(t, c.step().Message.Text, "Yes.")
		c.step()
		expect.Equal(t, c.thoughts, []string{step.Thinking, step.Thinking})
	})
}

func TestThinkTagsInTheText(t *testing.T) {
	for _, test := range []struct{ sent, thought, text string }{
		{"\n<think>\nIs 1 < 2, é?\n</think>\n\nYes.", "Is 1 < 2, é?", "Yes."},
		{"<think>\n\n</think>\n\nYes.", "", "Yes."},
		{"<think>Cut off", "Cut off", ""},
		{"The template opened it.\n</think>\n\nYes.", "The template opened it.", "Yes."},
		{"Strip <think> and </think>.", "", "Strip <think> and </think>."},
		{"It ends:\n```\n</think>\n```", "", "It ends:\n```\n</think>\n```"},
		{"<thi", "", "<thi"},
	} {
		for _, size := range []int{1, 3, 1000} {
			var data []string
			for runes := []rune(test.sent); len(runes) > 0; runes = runes[min(size, len(runes)):] {
				data = append(data, delta(`"content":`+string(encode(string(runes[:min(size, len(runes))])))))
			}
			c, _ := start(t, modeltest.Chat, events(append(data, chatStop, done)...))
			text := c.step().Message.Text
			expect.Equal(t, []string{strings.Join(c.thoughts, "|"), text, c.streamed}, []string{test.thought, test.text, test.text})
		}
	}
}

func TestACallWrittenAsTextIsNamedAndNotRun(t *testing.T) {
	for text, isCall := range map[string]bool{
		"I will look.\n<function=bash>\n<parameter=command>ls</parameter>\n</function>": true,
		"<tool_call>\n{\"name\": \"bash\", \"arguments\": {}}\n</tool_call>":            true,
		`[TOOL_CALLS]bash[ARGS]{"command":"ls"}`:                                        true,
		"```json\n{\"name\": \"bash\", \"arguments\": {\"command\": \"ls\"}}\n```":      true,
		"The parser now reads `<function=bash>`:\n```\n<tool_call>bash\n```":            false,
		"<function=other>": false,
	} {
		c, _ := start(t, modeltest.Chat, modeltest.Text(text), modeltest.Text(text), modeltest.Text(text))
		if isCall {
			c.mustFail("wrote its call of bash as text", "own template")
			expect.Equal(t, c.spent.Requests, 3)
		} else {
			expect.Equal(t, c.step().Message.Text, text)
		}
	}
}

func TestAnEmptyReplyIsSaidToBeOne(t *testing.T) {
	c, _ := start(t, modeltest.Chat, events(delta(`"content":"<think>Hm.</think>\n"`), chatStop, done))
	c.step()
	expect.Equal(t, c.warnings, []string{"openai/scripted gave an empty reply."})
}

func TestALocalServerMayBeSilentForLong(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"http://localhost:11434/v1": time.Hour, "https://10.0.0.5/v1": time.Hour, "https://api.openai.com/v1": 5 * time.Minute,
	} {
		address, _ := url.Parse(text)
		expect.Equal(t, patienceWith(address).silence, want)
	}
}
