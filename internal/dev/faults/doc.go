// Package faults holds no code. Its tests run the real program under faults: kills, a full disk,
// damaged and newer files, clients that stop reading, odd encodings and input at its limits.
package faults
