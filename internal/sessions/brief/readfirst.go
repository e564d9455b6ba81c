package brief

import (
	"cmp"
	"slices"

	"goalpost/internal/goal"
	"goalpost/internal/text/lazy"
	md "goalpost/internal/text/markdown"
	"goalpost/protocol"
)

// delicate are the kinds of file, known by their paths, in which a passing test says little about a change.
var delicate = []struct {
	label   string
	matches func(path string) bool
}{
	{"Dependencies and build settings", lazy.Match(`(?i)(^|/)(go\.(mod|sum|work)|package(-lock)?\.json|npm-shrinkwrap\.json|` +
		`pnpm-(lock|workspace)\.yaml|[^/]*\.lock(b|file)?|cargo\.toml|pyproject\.toml|setup\.(py|cfg)|pipfile|` +
		`(requirements|constraints)([^/]*|/[^/]*)\.(txt|in)|environment\.ya?ml|gemfile|[^/]*\.gemspec|composer\.json|pom\.xml|` +
		`[^/]*\.gradle(\.kts)?|libs\.versions\.toml|[^/]*\.(cs|fs)proj|packages\.(config|lock\.json)|mix\.exs|pubspec\.yaml|` +
		`package\.(swift|resolved)|podfile|deno\.jsonc?|vcpkg\.json|conanfile\.\w+|cmakelists\.txt|makefile|\.gitmodules|\.npmrc)$`)},
	{"CI, hooks and deployment", lazy.Match(`(?i)(^|/)(\.github/(workflows|actions)/|\.(circleci|buildkite|woodpecker|ci|husky|githooks)/|` +
		`(ci|deploy|helm|k8s)/|\.(gitlab-ci|travis|drone|pre-commit-config)\.ya?ml$|(azure|bitbucket)-pipelines\.ya?ml$|jenkinsfile|` +
		`(docker|container)file[^/]*$|(docker-)?compose[^/]*\.ya?ml$|[^/]*\.tf$)`)},
	{"Migrations and schemas", lazy.Match(`(?i)(^|/)((migrations?|migrate|alembic)/|schema\.(rb|prisma)$|[^/]*\.sql$)`)},
	{"Permissions and secrets", lazy.Match(`(?i)(^|/)(codeowners$|sudoers|\.env[^/]*$|[^/]*\.(pem|key|entitlements|rego)$|\.goalpost/|` +
		`androidmanifest\.xml$|\.htaccess$|([^/]*[._-])?(auth[nz]?|oauth|permissions?|rbac|iam|acls?|polic(y|ies)|secrets?|credentials)[./_-])`)},
}

// readFirst lists the few changes that a reviewer should not miss.
func readFirst(state *goal.State, files Files) string {
	where := func(matches func(protocol.FileChange) bool) (paths []string) {
		for _, change := range files.Changed {
			if matches(change) {
				paths = append(paths, change.Path)
			}
		}
		return paths
	}
	lines := some(state.Superseded(), maxListed, func(name string) string {
		return "A criterion that was locked no longer has to hold: " + md.Text(name)
	})
	for _, kind := range delicate {
		lines = append(lines, named(kind.label, where(func(c protocol.FileChange) bool { return kind.matches(c.Path) }), maxShown)...)
	}
	deleted := where(func(c protocol.FileChange) bool { return c.Kind == protocol.ChangeDeleted })
	tests := slices.DeleteFunc(state.TestChanges(), onlyAdds)
	rank := map[bool]int{true: 0, false: 1}
	slices.SortStableFunc(tests, func(a, b protocol.TestChange) int { return cmp.Compare(rank[a.Weakens], rank[b.Weakens]) })
	return bullets("", slices.Concat(lines,
		named("File permissions changed", files.NewModes, maxShown), named("Deleted", deleted, maxShown), some(tests, maxShown, testChange)))
}

func onlyAdds(change protocol.TestChange) bool { return change.OnlyAdds && !change.Weakens }
