package verify

import (
	"slices"

	"goalpost/internal/plaintext"
	"goalpost/internal/suite"
)

// project describes a tree to package suite.
func (v *Verifier) project(tree string, checks []string) (suite.Project, error) {
	files, err := v.opts.Tree.Files(tree)
	return suite.Project{Files: files, Root: v.opts.Root, Installed: v.installed, Checks: checks, Read: func(name string) string {
		data, _ := v.opts.Tree.ReadFile(tree, name) // a file that is absent says nothing
		return plaintext.Decode(data)
	}}, err
}

func (v *Verifier) findSuite(req Request) ([]string, error) {
	project, err := v.project(req.BaselineTree, req.commands())
	if err != nil {
		return nil, err
	}
	return suite.Find(project), nil
}

// covered returns, for each project check whose tests a criterion runs anyway on a tree, that criterion's check.
func (v *Verifier) covered(req Request, tree string, checks []string) (map[string]string, error) {
	commands, by := req.commands(), map[string]string{}
	if len(commands) == 0 || len(checks) == 0 {
		return by, nil
	}
	project, err := v.project(tree, commands)
	for _, check := range checks {
		if at := slices.IndexFunc(commands, func(command string) bool { return suite.Covers(command, check, project) }); at >= 0 {
			by[check] = commands[at]
		}
	}
	return by, err
}
