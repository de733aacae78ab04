// Package bench measures the real programs, each beside a baseline in the same
// run. docs/internals/performance.md has the figures, and make bench takes them.
package bench
