package platform

import (
	"testing"

	"goalpost/internal/dev/expect"
)

func TestVariables(t *testing.T) {
	environ := []string{`=C:=C:\old`, `Path=C:\bin`, `USERPROFILE=C:\Users\a`, "A=1", "A=2"}
	for system, want := range map[System][]string{Windows: {`C:\bin`, `C:\Users\a`, "2"}, MacOS: {"", "", "2"}} {
		expect.Equal(t, []string{system.Getenv(environ, "PATH"), system.Getenv(environ, "HOME"), system.Getenv(environ, "A")}, want)
	}
}

func TestPathsThatStartWithASlash(t *testing.T) {
	for path, want := range map[string]string{
		"/c/Users/a/.ssh": `C:\Users\a\.ssh`, "/e": `E:\`, "/tmp/x": `C:\Temp\x`, "/tmpx": `D:\tmpx`, `\Windows`: `D:\Windows`,
		"/": `D:\`, "src/a": "", `\\server\share`: "", `C:\a`: "", "": "",
	} {
		full, found := Windows.Rooted(path, `D:\project`, `C:\Temp`)
		expect.Equal(t, []any{full, found}, []any{want, want != ""})
	}
	_, found := MacOS.Rooted("/c/a", "/project", "/tmp")
	expect.Equal(t, found, false)
}

func TestProgramNames(t *testing.T) {
	for word, want := range map[string]string{
		`C:\Program Files\Git\git.EXE`: "git", "npm.cmd": "npm", "./gradlew.bat": "gradlew", ".venv/Scripts/python.exe": "python",
		"python3.12": "python3.12", ".exe": ".exe",
	} {
		expect.Equal(t, ProgramName(word), want)
	}
}

func TestABatchFileGetsItsArgumentsAsText(t *testing.T) {
	line, err := batchLine(`C:\A B\npx.cmd`, []string{"--acp", "", "a&b", `say "x"`, `C:\dir\`, `\"`, "%PATH%"})
	expect.OK(t, err)
	expect.Equal(t, line, `cmd.exe /d /e:on /v:off /s /c ""C:\A B\npx.cmd" --acp "" "a&b" "say ""x""" "C:\dir\\" "\\""" `+
		`"%%cd:~,%PATH%%cd:~,%""`)
	_, err = batchLine("a.cmd", []string{"one\ntwo"})
	expect.Error(t, err, "line break")
}
