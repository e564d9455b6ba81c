// Package tui is the terminal interface. It draws the server's state and sends what the user
// types; commands are parsed, and every goal rule applied, in the server.
package tui

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	tea "charm.land/bubbletea/v2"

	"goalpost/internal/rpc/client"
	"goalpost/internal/text/describe"
	"goalpost/internal/ui/criteriafile"
	"goalpost/internal/ui/paint"
	"goalpost/protocol"
)

// Options say what to show, and where.
type Options struct {
	// Target is the session to open. With nil the first message begins a new one.
	Target  *protocol.Target
	Version string
	Input   io.Reader
	Output  io.Writer
	Getenv  func(string) string
}

const (
	// eventInterval gathers events, so that fast streaming does not redraw for every word.
	eventInterval   = 25 * time.Millisecond
	spinnerInterval = 120 * time.Millisecond
)

// model is the whole interface. Only Update and View touch it.
type model struct {
	ctx     context.Context
	client  *client.Client
	options Options
	palette paint.Palette
	alerts  paint.Alerts

	mirror     client.Mirror
	transcript transcript
	composer   composer
	// asked is the card for the server's question, and offered one of the interface's own, shown first.
	asked, offered *card
	// edits outlives its card, since a goal that is paused and resumed asks about the same criteria again.
	edits criteriafile.File
	// problem is the last error. It stays until the next thing is sent.
	problem string
	// worker is the default one, and project the folder that a new session works in.
	worker, project string

	// outbox holds what was typed and is not yet accepted. Only the first is on its way, so that
	// the others know their session.
	outbox []draft
	// loads counts the sessions being fetched. While there are any, or the outbox is not empty,
	// events are kept in recent: they may belong to the session that is about to be shown.
	loads  int
	recent []client.Event
	// branch is the branch of the conversation that the transcript holds.
	branch int
	// stopping says that Ctrl-C has interrupted the work under way, so that another press leaves.
	stopping bool

	width, height int
	frame         int
	spinning      bool
	failure       error
}

// step is a message that carries its own handling, such as what to do with a request's result.
type step func() tea.Cmd

// Run shows the interface until the user leaves or ctx ends. Work that runs in its server is then
// interrupted; a background run, or a goal that another process runs, goes on.
func Run(ctx context.Context, c *client.Client, options Options) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	m := newModel(running, c, options)
	if options.Target != nil {
		// A wrong id is reported before the screen is taken over.
		loaded, err := fetch(ctx, c, *options.Target)
		if err != nil {
			return err
		}
		m.show(loaded)
	}
	program := tea.NewProgram(m, tea.WithContext(running), tea.WithoutSignalHandler(),
		tea.WithInput(options.Input), tea.WithOutput(options.Output))
	_, err := program.Run()
	stop()
	m.edits.Remove()
	if err = cmp.Or(err, m.failure); err != nil && ctx.Err() == nil {
		return err
	}
	return m.leave(context.WithoutCancel(ctx))
}

func newModel(ctx context.Context, c *client.Client, options Options) *model {
	palette := paint.For(options.Getenv)
	m := &model{ctx: ctx, client: c, options: options, palette: palette, composer: newComposer(palette), width: 80, height: 24}
	m.transcript, m.alerts = transcript{palette: palette}, paint.Alerts{Getenv: options.Getenv}
	return m
}

// leave interrupts this interface's own work, and says on the restored screen where the goal stands.
func (m *model) leave(ctx context.Context) error {
	if m.mirror.Session.ID == "" {
		return nil
	}
	// The last events may not have been applied.
	session, err := client.Call(ctx, m.client, protocol.SessionOpen, m.mirror.Target())
	if session == nil {
		return err
	}
	if m.mirror = client.MirrorOf(session); m.ownsWork() {
		if _, err := client.Call(ctx, m.client, protocol.SessionInterrupt, m.mirror.Target()); err != nil {
			return err
		}
	}
	goal, err := client.Call(ctx, m.client, protocol.GoalGet, m.mirror.Target())
	if goal == nil {
		return err
	}
	fmt.Fprintln(m.options.Output, describe.Goal(goal))
	if goal.Background && goal.Status == protocol.StatusActive {
		fmt.Fprintf(m.options.Output, "It goes on in the background. Come back with `goalpost attach %s`.\n", goal.ID)
	}
	return nil
}

func (m *model) ownsWork() bool { return m.mirror.Session.RunsHere && m.mirror.Working() }

// Init implements tea.Model.
func (m *model) Init() tea.Cmd {
	return tea.Batch(m.listen(),
		call(m, protocol.SessionCommands, protocol.None{}, func(commands []protocol.SlashCommand) tea.Cmd {
			m.composer.commands = commands
			return nil
		}),
		call(m, protocol.ProjectDoctor, protocol.None{}, func(setup protocol.Setup) tea.Cmd {
			m.worker, m.project = setup.Worker, setup.Root
			for _, finding := range setup.Findings {
				if finding.Health == protocol.HealthMissing {
					m.transcript.addLocal(protocol.ItemWarning, finding.Text)
				}
			}
			return nil
		}))
}

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case step:
		cmd = msg()
	case tea.WindowSizeMsg:
		if msg.Width > 0 && msg.Height > 0 {
			m.width, m.height = msg.Width, msg.Height
		}
	case tea.KeyPressMsg:
		cmd = m.press(msg)
	case tea.PasteMsg:
		m.composer.paste(msg.Content)
	case tea.MouseWheelMsg:
		cmd = m.wheel(msg)
	default:
		cmd = m.composer.edit(msg)
	}
	m.stopping = m.stopping && m.mirror.Working()
	m.followQuestion()
	m.composer.fit(m.width, m.height)
	if alert := m.alerts.Next(m.mirror.Goal, m.mirror.Session.Prompts); alert != "" {
		cmd = tea.Batch(cmd, tea.Raw(alert))
	}
	return m, tea.Batch(cmd, m.spin(), m.listFiles())
}

// listen waits for the next events, and then listens again.
func (m *model) listen() tea.Cmd {
	return tea.Tick(eventInterval, func(time.Time) tea.Msg {
		events, err := m.client.Wait(m.ctx)
		return step(func() tea.Cmd {
			if err != nil {
				m.failure = err
				return tea.Quit
			}
			for _, event := range events {
				if warning := event.Warning(); warning != "" {
					m.transcript.addLocal(protocol.ItemWarning, warning)
				}
			}
			if m.loads > 0 || len(m.outbox) > 0 {
				m.recent = append(m.recent, events...)
			} else {
				m.recent = nil
			}
			return tea.Batch(m.apply(events), m.listen())
		})
	})
}

func (m *model) apply(events []client.Event) tea.Cmd {
	for _, event := range events {
		if !m.mirror.Apply(event) {
			continue
		}
		switch change := event.Params.(type) {
		case protocol.ItemChange:
			m.transcript.put(change.Item)
		case protocol.TextChunk:
			m.transcript.extend(change)
		}
	}
	if m.mirror.Session.Branch == m.branch || m.loads > 0 {
		return nil
	}
	m.recent = nil // They belong to the branch that was left.
	return m.open(m.mirror.Session.ID, nil)
}

// spin keeps the spinner turning while something runs. An idle interface has no timer.
func (m *model) spin() tea.Cmd {
	if m.spinning || !m.busy() {
		return nil
	}
	m.spinning = true
	return tea.Tick(spinnerInterval, func(time.Time) tea.Msg {
		return step(func() tea.Cmd {
			m.spinning = false
			m.frame++
			return nil
		})
	})
}

func (m *model) busy() bool { return len(m.outbox) > 0 || m.mirror.Working() && m.asked == nil }
