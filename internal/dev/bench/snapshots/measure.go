package main

import "time"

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
