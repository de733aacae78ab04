// Package install holds only tests, which install tfwho as docs/guides/installing.md
// says and use what they installed. They write only to temporary folders.
package install
