package permit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"goalpost/internal/config"
	"goalpost/internal/text/plaintext"
)

// Effect is what a decision comes to.
type Effect int

// The effects, from weakest to strongest.
const (
	Allow Effect = iota
	Ask
	Deny
)

func (e Effect) String() string { return [...]string{"allow", "ask", "deny"}[e] }

// maxReasons is how many causes a decision spells out.
const maxReasons = 4

// Decision is the answer to a Request.
type Decision struct {
	Effect Effect
	// Reason says why, in a plain phrase such as "`git push` sends commits off this machine".
	Reason string
	// Rules, given to Grant, allow this request and its like from then on. Only Ask has them.
	Rules []string
}

// Options configures a Policy.
type Options struct {
	// Root is the project's folder and Home is GOALPOST_HOME. Either may lie inside the other.
	Root, Home string
	// UserHome is what ~ stands for. It defaults to this process's, then the account's.
	UserHome    string
	Permissions config.Permissions
	// Sandboxed says that commands run in a sandbox unless their request says otherwise.
	Sandboxed bool
	// Unheld names a file at or beneath an absolute path that no checkpoint could bring back, or returns "". It may be nil.
	Unheld func(path string) string
}

// Policy holds one session's mode, rules and grants. It is safe for concurrent use.
type Policy struct {
	mode             config.PermissionMode
	sandboxed        bool
	allow, ask, deny []rule
	places           func() *places
	granted          sync.Map // the text of each granted rule
}

// New returns a Policy, or an error that names a malformed rule or mode.
func New(opts Options) (*Policy, error) {
	p := &Policy{
		mode: cmp.Or(opts.Permissions.Mode, config.ModeAuto), sandboxed: opts.Sandboxed,
		places: sync.OnceValue(func() *places { return newPlaces(opts) }),
	}
	if p.mode != config.ModeAuto && p.mode != config.ModeAsk && p.mode != config.ModeFull {
		return nil, fmt.Errorf("the permission mode must be auto, ask or full, not %q", p.mode)
	}
	var err error
	if p.allow, err = parseRules("allow", opts.Permissions.Allow); err != nil {
		return nil, err
	}
	if p.ask, err = parseRules("ask", opts.Permissions.Ask); err != nil {
		return nil, err
	}
	if p.deny, err = parseRules("deny", opts.Permissions.Deny); err != nil {
		return nil, err
	}
	return p, nil
}

// Grant allows, for the rest of the session, what a Decision with these Rules asked about. A grant
// answers that question only: granting `git reset *` does not answer for `git reset --hard`.
func (p *Policy) Grant(rules []string) {
	for _, text := range rules {
		p.granted.Store(text, true)
	}
}

// Decide judges a request. Readable are the folders under Home that it may read.
func (p *Policy) Decide(r Request, readable []string) Decision {
	e := evaluation{Policy: p, places: p.places().withReadable(readable), external: r.External}
	switch r.Tool {
	case "bash":
		e.script(r)
	case "read", "search":
		e.fileTool(r, reads)
	case "write", "edit":
		e.fileTool(r, writes)
	default:
		e.otherTool(r)
	}
	return e.decision()
}

func (e *evaluation) decision() Decision {
	if e.refusal != "" {
		return Decision{Effect: Deny, Reason: e.refusal}
	}
	if len(e.rules) == 0 {
		return Decision{Effect: Allow}
	}
	return Decision{Effect: Ask, Reason: strings.Join(e.reasons, "; "), Rules: e.rules}
}

// evaluation gathers what stands against one request.
type evaluation struct {
	*Policy
	places         places
	external       bool
	refusal        string
	reasons, rules []string
	seen           map[string]bool // of rules
}

func (e *evaluation) refuse(reason string) { e.refusal = cmp.Or(e.refusal, reason) }

// question records a cause to ask, unless the mode or a grant of the rule has answered it.
func (e *evaluation) question(reason, rule string) {
	if _, granted := e.granted.Load(rule); granted || e.mode == config.ModeFull || e.seen[rule] {
		return
	}
	if e.seen == nil {
		e.seen = map[string]bool{}
	}
	e.seen[rule] = true
	e.rules = append(e.rules, rule)
	if len(e.reasons) < maxReasons && !slices.Contains(e.reasons, reason) {
		e.reasons = append(e.reasons, reason)
	}
}

// restrict applies the deny and ask rules.
func (e *evaluation) restrict(matches func(rule) bool) {
	if i := slices.IndexFunc(e.deny, matches); i >= 0 {
		e.refuse(fmt.Sprintf("the rule %s denies it", quoted(e.deny[i].text)))
	}
	for _, rule := range e.ask {
		if matches(rule) {
			e.question(fmt.Sprintf("the rule %s says to ask", quoted(rule.text)), rule.text)
		}
	}
}

func (e *evaluation) otherTool(r Request) {
	matches := func(rule rule) bool { return rule.names(r.Tool) && rule.pattern == "" }
	e.restrict(matches)
	switch {
	case slices.ContainsFunc(e.allow, matches) || slices.Contains(ownTools, r.Tool):
	case r.Unsandboxed:
		e.question(quoted(r.Tool)+" runs outside the sandbox", r.Tool)
	case e.mode == config.ModeAsk:
		e.question("the permission mode is ask", r.Tool)
	}
}

// quoted sets a model's or user's text off in a reason.
func quoted(text string) string { return "`" + plaintext.Line(text, 100) + "`" }
