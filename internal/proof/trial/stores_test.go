//go:build linux

package trial

import (
	"testing"

	"goalpost/internal/dev/expect"
)

func TestEnvironmentsThatAreFoundByPath(t *testing.T) {
	// These lines find a member's environments as Poetry and Pipenv do.
	const locate = `cd member
		hash() { printf %s "$1" | sha256sum | cut -c1-12 | tr a-f A-F | basenc -d --base16 | basenc --base64url; }
		poetry=${POETRY_VIRTUALENVS_PATH:-$HOME/moved/virtualenvs} name=shop-$(hash "$PWD")
		envs="$poetry/$name-py3.11 ${WORKON_HOME:-$HOME/.local/share/virtualenvs}/member-$(hash "$PWD/Pipfile")"
		`
	everyWay(t, func(w *world) {
		w.write("member/pyproject.toml", "", "member/Pipfile", "", "member/value", "old\n", "poetry.toml", "cache-dir = '~/moved'\n")
		w.user(locate +
			`for env in $envs; do mkdir -p $env; : >$env/pyvenv.cfg; echo "$PWD" >$env/shop.pth; done; echo "[$name]" >$poetry/envs.toml`)
		old := w.snapshot()
		w.write("member/value", "new\n")
		expect.Equal(w, w.try(old, locate+`grep -qFe "[$name]" $poetry/envs.toml; for env in $envs; do cat "$(cat $env/shop.pth)`+
			`/value"; done`), "old\nold")
	})
}
