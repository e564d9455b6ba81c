package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"goalpost/internal/model"
	"goalpost/internal/model/picture"
	"goalpost/internal/text/lazy"
	"goalpost/internal/text/plaintext"
	"goalpost/internal/worker"
)

const (
	callTimeout = 10 * time.Minute
	// maxToolName is the longest name that every provider takes.
	maxToolName     = 64
	maxDescription  = 2000
	maxInstructions = 4000
	mcpPrefix       = "mcp__"
)

// toolName returns mcp__SERVER__TOOL. A name that providers would refuse is mended, and ends with a
// checksum to keep it apart from others that are mended alike.
func toolName(server, tool string) string {
	name := mcpPrefix + server + "__" + tool
	if len(name) <= maxToolName && !unsafeInName().MatchString(name) {
		return name
	}
	return fmt.Sprintf("%s_%08x", mendedName(server, tool), crc32.ChecksumIEEE([]byte(name)))
}

// mendedName leaves room for the checksum.
func mendedName(server, tool string) string {
	return fmt.Sprintf("%.*s", maxToolName-9, unsafeInName().ReplaceAllString(mcpPrefix+server+"__"+tool, "_"))
}

// mayOffer reports whether a tool's name is one that a server could have.
func mayOffer(server, name string) bool { return strings.HasPrefix(name, mendedName(server, "")) }

var unsafeInName = lazy.Regexp(`[^\w-]`)

func (m *MCP) definitions(ctx context.Context) ([]model.Tool, error) {
	connections, err := m.connections(ctx, "")
	definitions := definitionsOf(ctx, connections)
	mayChange := func(c *connection) bool { return c.capabilities().Tools != nil && c.capabilities().Tools.ListChanged }
	if slices.ContainsFunc(connections, mayChange) {
		definitions = append(definitions, laterTool)
	}
	return definitions, err
}

func definitionsOf(ctx context.Context, connections []*connection) (definitions []model.Tool) {
	for _, c := range connections {
		for _, tool := range c.offers(ctx).tools {
			name, description := toolName(c.server, tool.Name), plaintext.Clip(tool.Description, maxDescription)
			if !slices.ContainsFunc(definitions, named(name)) {
				definitions = append(definitions, model.Tool{Name: name, Description: description, Schema: portableSchema(tool.InputSchema)})
			}
		}
	}
	return definitions
}

// external plans a call to a tool that is not built in.
func (in invocation) external(call model.ToolCall) (step, error) {
	connections, unusable := in.MCP.connections(in.Halt, call.Name)
	for _, c := range connections {
		tools := c.offers(in.Halt).tools
		i := slices.IndexFunc(tools, func(t *mcp.Tool) bool { return toolName(c.server, t.Name) == call.Name })
		if i < 0 {
			continue
		}
		tool, planned := tools[i], step{title: call.Arguments, changes: true}
		if in.Mode == worker.Draft && (tool.Annotations == nil || !tool.Annotations.ReadOnlyHint) {
			return planned, errors.New("this tool may change things, so it cannot be used while criteria are drafted")
		}
		planned.run = func(ctx context.Context) (Result, error) {
			defer in.seen.ownChanges()()
			return c.call(ctx, tool.Name, call.Arguments)
		}
		return planned, nil
	}
	return step{}, errors.Join(fmt.Errorf("there is no tool %q; use one of those that you were given", call.Name), unusable)
}

func (c *connection) call(ctx context.Context, tool, arguments string) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	answer, err := c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	if err != nil {
		return Result{}, fmt.Errorf("the MCP server %q gave no result: %w", c.server, err)
	}
	result := contentResult(answer.Content)
	if answer.StructuredContent != nil && !repeats(answer.Content, answer.StructuredContent) {
		structured, _ := json.Marshal(answer.StructuredContent) // It was decoded from JSON.
		result.Text = plaintext.Paragraphs(result.Text, string(structured))
	}
	result.Failed = answer.IsError
	return result, nil
}

// repeats reports whether a text already holds a structured result, as the specification asks servers
// to have it do. Some put what is not an object under one key, and the text is then only that value.
func repeats(contents []mcp.Content, structured any) bool {
	forms := []any{structured}
	if object, is := structured.(map[string]any); is && len(object) == 1 {
		forms = slices.AppendSeq(forms, maps.Values(object))
	}
	return slices.ContainsFunc(contents, func(content mcp.Content) bool {
		text, is := content.(*mcp.TextContent)
		return is && slices.ContainsFunc(forms, func(form any) bool {
			var decoded any
			return form == any(text.Text) || json.Unmarshal([]byte(text.Text), &decoded) == nil && reflect.DeepEqual(decoded, form)
		})
	})
}

// contentResult keeps text and images, and names what a model cannot be given.
func contentResult(contents []mcp.Content) (result Result) {
	var texts []string
	for _, content := range contents {
		text := "[Content that is neither text nor an image was left out.]"
		switch content := content.(type) {
		case *mcp.TextContent:
			text = content.Text
		case *mcp.ResourceLink:
			text = "[Resource " + content.URI + "]"
		case *mcp.EmbeddedResource:
			if content.Resource != nil && content.Resource.Text != "" {
				text = content.Resource.Text
			}
		case *mcp.ImageContent:
			if image, err := picture.New(content.Data); err != nil {
				text = "[An image was left out: " + err.Error() + "]"
			} else {
				text, result.Images = "[Image]", append(result.Images, image)
			}
		}
		texts = append(texts, text)
	}
	result.Text = strings.Join(texts, "\n")
	return result
}
