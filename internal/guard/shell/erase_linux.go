package shell

import (
	"bytes"
	"os"
	"slices"
	"strconv"
)

// envStartField is the place of env_start among the fields that follow the name in /proc/PID/stat.
const envStartField = 47

// eraseFromOwnEnvironment blanks NAME=value pairs in the block that /proc/PID/environ shows, so
// that even a command outside the sandbox does not come across them. Go works from its own copy.
// The sandbox does not rest on this, so a failure is ignored.
func eraseFromOwnEnvironment(pairs []string) {
	if len(pairs) == 0 {
		return
	}
	block, _ := os.ReadFile("/proc/self/environ")
	stat, _ := os.ReadFile("/proc/self/stat")
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= envStartField {
		return
	}
	address, err := strconv.ParseInt(string(fields[envStartField]), 10, 64)
	if err != nil || address == 0 {
		return
	}
	memory, err := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer memory.Close()
	for pair := range bytes.SplitSeq(block, []byte{0}) {
		if slices.Contains(pairs, string(pair)) {
			_, _ = memory.WriteAt(make([]byte, len(pair)), address)
		}
		address += int64(len(pair)) + 1
	}
}
