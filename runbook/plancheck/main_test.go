package plancheck_test

import (
	"errors"
	"flag"
	"testing"
)

// The property tests are seeded, unless -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1000"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	m.Run()
}
