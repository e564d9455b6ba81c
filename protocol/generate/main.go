// Command generate writes the TypeScript types and the method reference from the source of the
// protocol package. Its one argument is the repository's root.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: generate ROOT")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func write(root string) error {
	files, err := generate(root)
	if err != nil {
		return err
	}
	for path, text := range files {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the text of each generated file, by path.
func generate(root string) (map[string]string, error) {
	s, err := readSchema(filepath.Join(root, "protocol"))
	if err != nil {
		return nil, err
	}
	return map[string]string{
		filepath.Join(root, "extension", "src", "protocol.gen.ts"): typeScript(s),
		filepath.Join(root, "docs", "protocol-reference.md"):       reference(s),
	}, nil
}
