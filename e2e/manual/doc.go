// Package manual holds only tests, which keep README.md and docs/ true to the
// programs: nothing is left out, links lead somewhere, examples work, and the
// whole stays short.
package manual
