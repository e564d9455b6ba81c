// Package internal_test holds the rules for which package may import which.
package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages from the top down. One may import those in lower layers, and the
// unlisted packages in its own folder. The folder "internal/" is left out of the names.
var layers = []string{
	"server/cmd dev/bench dev/faults dev/safety",
	"dev/e2e",
	"ui/cli",
	"ui/tui",
	"rpc/client ui/paint",
	"server",
	"background config/doctor",
	"rpc/action",
	"sessions",
	"sessions/checkpoints",
	"sessions/conversation",
	"worker/agent worker/acp sessions/brief ship notify",
	"proof/judge proof/verify",
	"proof/trial",
	"worker/tool dev/modeltest proof/suite",
	"model",
	"storage/workspace storage/store storage/git",
	"worker",
	"guard/permit text/slash",
	"guard/shell config",
	"guard/network goal rpc/wire ui/criteriafile model/picture",
	"text/describe goal/frame text/markdown guard/secret",
	"text/plaintext text/lazy config/platform dev/ordinary",
	"protocol dev/expect",
}

// clients reach the product only through the protocol, so they import nothing else of ours.
const (
	clients          = "ui/cli ui/tui ui/paint rpc/client"
	clientsMayImport = clients + " config config/platform ui/criteriafile rpc/wire protocol " +
		"text/describe text/lazy text/markdown text/plaintext text/slash"
)

// pure packages import only what does no input or output.
const (
	pure          = "goal goal/frame text/describe"
	pureMayImport = "bytes cmp errors fmt iter maps math path slices strconv strings text/tabwriter time unicode unicode/utf8 " +
		"github.com/bmatcuk/doublestar/v4 goal/frame text/describe text/plaintext protocol"
)

func TestImportsPointDown(t *testing.T) {
	eachImport(t, func(file, from, to string, ours bool) {
		above, below := layerOf(from), layerOf(to)
		if ours && above >= 0 && below <= above && (below < above || entryOf(from) != entryOf(to)) {
			t.Errorf("%s imports %s, which is not in a lower layer", file, to)
		}
	})
}

func TestEveryPackageHasALayer(t *testing.T) {
	eachImport(t, func(file, from, _ string, _ bool) {
		if layerOf(from) < 0 {
			t.Fatalf("add the package of %s to layers", file)
		}
	})
}

func TestClientsUseOnlyTheProtocol(t *testing.T) {
	eachImport(t, func(file, from, to string, ours bool) {
		if ours && lists(clients, from) && !lists(clientsMayImport, to) {
			t.Errorf("%s imports %s", file, to)
		}
	})
}

func TestTheRulesDoNoInputOrOutput(t *testing.T) {
	eachImport(t, func(file, from, to string, _ bool) {
		if lists(pure, from) && !lists(pureMayImport, to) {
			t.Errorf("%s imports %s", file, to)
		}
	})
}

func lists(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

// entryOf returns the name in layers of a package or of the nearest folder around it.
func entryOf(name string) string {
	for all := strings.Join(layers, " "); name != "." && !lists(all, name); {
		name = path.Dir(name)
	}
	return name
}

func layerOf(name string) int {
	entry := entryOf(name)
	return slices.IndexFunc(layers, func(layer string) bool { return lists(layer, entry) })
}

// eachImport visits the imports of every file but tests, whatever its build tags.
func eachImport(t *testing.T, visit func(file, from, to string, ours bool)) {
	t.Helper()
	for _, top := range []string{"internal", "protocol", "server"} {
		err := fs.WalkDir(os.DirFS(".."), top, func(file string, _ fs.DirEntry, err error) error {
			if err != nil || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") || strings.Contains(file, "/testdata/") {
				return err
			}
			parsed, err := parser.ParseFile(token.NewFileSet(), "../"+file, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range parsed.Imports {
				to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "goalpost/")
				visit(file, strings.TrimPrefix(path.Dir(file), "internal/"), strings.TrimPrefix(to, "internal/"), ours)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
