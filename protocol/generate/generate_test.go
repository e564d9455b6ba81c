package main

import (
	"os"
	"strings"
	"testing"
)

func TestGeneratedFilesAreFresh(t *testing.T) {
	files, err := generate("../..")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range files {
		got, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if strings.ReplaceAll(string(got), "\r\n", "\n") != want {
			t.Errorf("%s is stale: run go generate ./protocol", path)
		}
	}
}

func TestTypesFollowTheirJSON(t *testing.T) {
	s, err := readSchema("..")
	if err != nil {
		t.Fatal(err)
	}
	text := typeScript(s)
	for _, want := range []string{
		`"goal/get": { params: Target; result: Goal | null };`,
		`"goal/didChange": GoalChange;`,
		`reason: Reason | null;`,
		`pending?: Prompt;`,
		`"goalpost.goal": Goal | null;`,
		`files?: Record<string, string>;`,
		`export interface StopParams extends Target {`,
		`export type Proof = "verified" | "partial" | "judged" | "reported";`,
		`export const CodeNoModel: ErrorCode = -32010;`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the TypeScript lacks %s", want)
		}
	}
}
