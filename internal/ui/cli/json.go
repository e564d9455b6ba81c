package cli

import (
	"goalpost/internal/rpc/client"
	"goalpost/protocol"
)

// jsonLines is the display of --json: one event a line.
type jsonLines struct{ app *app }

type goalEvent struct {
	Event string         `json:"event"`
	Goal  *protocol.Goal `json:"goal"`
}

type itemEvent struct {
	Event string        `json:"event"`
	Item  protocol.Item `json:"item"`
}

type endEvent struct {
	Event     string         `json:"event"`
	ExitCode  int            `json:"exitCode"`
	SessionID string         `json:"sessionId"`
	Goal      *protocol.Goal `json:"goal"`
}

func (j jsonLines) print(event any) { _ = j.app.show(event, "") } // These types always encode.

func (j jsonLines) goal(g *protocol.Goal) { j.print(goalEvent{"goal", g}) }

func (j jsonLines) item(item protocol.Item) { j.print(itemEvent{"item", item}) }

// chunk prints nothing, since the item that follows has the whole text.
func (jsonLines) chunk(protocol.TextChunk) {}

func (j jsonLines) end(m client.Mirror, code exitCode) {
	j.print(endEvent{"end", int(code), m.Session.ID, m.Goal})
}
