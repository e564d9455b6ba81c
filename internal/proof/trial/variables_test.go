package trial

import (
	"path/filepath"
	"testing"

	"goalpost/internal/config/platform"
	"goalpost/internal/dev/expect"
)

func TestWhereEachSystemKeepsVirtualEnvironments(t *testing.T) {
	home := t.TempDir()
	env := variables{"HOME=" + home, "LOCALAPPDATA=" + home + "/Local"}
	for system, want := range map[platform.System][2]string{
		"linux":          {".cache/pypoetry/virtualenvs", ".local/share/virtualenvs"},
		platform.MacOS:   {"Library/Caches/pypoetry/virtualenvs", ".local/share/virtualenvs"},
		platform.Windows: {"Local/pypoetry/Cache/virtualenvs", ".virtualenvs"},
	} {
		expect.Equal(t, filepath.Clean(poetryStore(system, env, home)), filepath.Join(home, want[0]))
		expect.Equal(t, filepath.Clean(pipenvStore(system, env, home)), filepath.Join(home, want[1]))
	}
}
