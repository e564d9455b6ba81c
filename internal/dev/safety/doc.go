// Package safety holds tests of the whole program as it is left alone with default settings: where
// keys can go, what a command can do to its own goal, what is guarded and what is left running.
package safety
