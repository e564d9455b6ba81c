package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

// measureLag records how late a goroutine wakes from each short sleep, until stop is called. That
// is what other work in the process, such as a model request, would suffer.
func measureLag(lags *[]time.Duration) (stop func()) {
	quit := make(chan struct{})
	go func() {
		for {
			start := time.Now()
			select {
			case <-quit:
				return
			case <-time.After(time.Millisecond):
				*lags = append(*lags, time.Since(start)-time.Millisecond)
			}
		}
	}()
	return func() { quit <- struct{}{} }
}

// peakMemory returns the most resident memory that this process has had, on Linux.
func peakMemory() (bytes int64, ok bool) {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	_, err := fmt.Sscan(line, &kilobytes)
	return kilobytes << 10, err == nil
}
