package model

import (
	"regexp"
	"strings"

	"goalpost/internal/text/lazy"
)

// This file reads what a local server has left in a reply's text, because it did not parse it.

const thinkOpen, thinkClose = "<think>", "</think>"

// thinkSplitter takes a leading <think> block out of a text that arrives in pieces.
type thinkSplitter struct {
	// held is text that may yet turn out to be part of a tag.
	held  string
	state int
}

const (
	beforeText = iota
	inThinking
	afterThinking
	inText
)

func (s *thinkSplitter) write(d *draft, text string) {
	s.held += text
	start := strings.TrimLeft(s.held, " \r\n")
	switch {
	case s.state == beforeText && strings.HasPrefix(start, thinkOpen):
		s.state, s.held = inThinking, ""
		s.write(d, start[len(thinkOpen):])
	case s.state == beforeText && strings.HasPrefix(thinkOpen, start), s.state == afterThinking && start == "":
	case s.state == inThinking:
		if thought, rest, closed := strings.Cut(s.held, thinkClose); closed {
			d.thinking.WriteString(thought)
			s.state, s.held = afterThinking, ""
			s.write(d, rest)
		} else if sure := len(s.held) - len(thinkClose); sure > 0 {
			d.thinking.WriteString(s.held[:sure])
			s.held = s.held[sure:]
		}
	default:
		if s.state == afterThinking {
			s.held = start
		}
		d.write(s.held)
		s.state, s.held = inText, ""
	}
}

// end hands over what was held back. Some templates write the opening tag into the prompt, so a
// closing tag on a line of its own, with no opening one, ends thinking too.
func (s *thinkSplitter) end(d *draft) {
	switch s.state {
	case inThinking:
		d.thinking.WriteString(s.held)
	case beforeText:
		d.write(s.held)
	}
	s.held = ""
	thought, rest, closed := strings.Cut(d.text.String()+"\n", "\n"+thinkClose+"\n")
	if closed && !d.hasThought && !strings.Contains(thought, thinkOpen) && strings.Count(thought, "```")%2 == 0 {
		d.takeBack()
		d.thinking.WriteString(thought)
		d.write(strings.TrimSpace(rest))
	}
}

var (
	quotedCode = lazy.Regexp("(?s)```.*?```|`[^`\n]*`")
	// callMarker is how the templates of Qwen, Hermes, GLM, Mistral, Llama, DeepSeek and Kimi begin a call.
	callMarker = lazy.Regexp(`<function=|<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<｜tool▁call▁begin｜>|<\|tool_call_begin\|>`)
	bareCall   = lazy.Regexp("^\\s*(?:```(?:json)?\\s*)?\\[?\\{\\s*(?:\"type\":\\s*\"function\",\\s*)?" +
		`"name":\s*"[\w-]+",\s*"(?:arguments|parameters)":`)
)

// callInText returns a fault if a reply with no calls has one written in its text. Such a call is
// never run, since text that a model quotes from a file or a page would be run too.
func callInText(text string, tools []Tool) *fault {
	if len(tools) == 0 || !strings.ContainsAny(text, "<[{") {
		return nil
	}
	call := bareCall().FindString(text)
	prose := quotedCode().ReplaceAllString(text, "")
	if at := callMarker().FindStringIndex(prose); at != nil {
		call = prose[at[0]:min(len(prose), at[1]+60)]
	}
	for _, tool := range tools {
		if call != "" && regexp.MustCompile(`\b`+regexp.QuoteMeta(tool.Name)+`\b`).MatchString(call) {
			return &fault{kind: faultUnparsed, detail: "the model wrote its call of " + tool.Name + " as text, so nothing ran. " +
				"Its server did not parse the call: update llama.cpp or Ollama and use the model's own template, " +
				"give vLLM the model's tool call parser, or choose a model that is trained for tools"}
		}
	}
	return nil
}
