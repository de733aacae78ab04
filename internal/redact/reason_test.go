package redact

import (
	"strings"
	"testing"
)

func TestAReasonLosesOnlyItsSecrets(t *testing.T) {
	for given, want := range map[string]string{
		"init failed on https://ana:canary@git.test/x, ask bo@example.com": "init failed on https://ana:[masked]@git.test/x, ask bo@example.com",
		"see (postgres://ana:p@ss/w:rd@db.test:5432/tf).":                  "see (postgres://ana:[masked]@db.test:5432/tf).",
		"it used ana:canary@tcp(db.test)/tf today":                         "it used ana:[masked]@tcp(db.test)/tf today",
		"https://ci.test:8443/job?token=canary&n=1 hung":                   "https://ci.test:8443/job?token=[masked]&n=1 hung",
		`ran with password = "two words" by mistake`:                       `ran with password = "[masked]" by mistake`,
		"typed password: hunter2 there":                                    "typed password: [masked] there",
		"ghp_canary0123456789\nleaked":                                     bracketedTag("ghp_canary0123456789") + "\nleaked",
		"sent Bearer abc123def456":                                         "sent " + bracketedTag("Bearer abc123def456"),
	} {
		if got := Reason(given); got != want || Reason(got) != got {
			t.Errorf("%q became %q, and then %q; want %q", given, got, Reason(got), want)
		}
	}
}

func TestAnOrdinaryReasonIsKept(t *testing.T) {
	for reason := range strings.SplitSeq(`INC-20417: the runner died, see #4312 and OPS-77
the job at https://ci.test:8443/job/12 hung,  says ana@example.com
https://git.test:8443/@ana/infra/-/jobs/9
https://docs.google.com/document/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit?tab=t.0
https://acme.slack.com/archives/C024BE91L/p1700000000123456?thread_ts=1700000000.123456
reverting 9fceb02d0ae598e95dc970b74767f19372d61af8, lock 0b7f6a52-3c1e-4f0a-9d55-7e1c2a9b8f10
wrong password: retrying after the token expired, since Bearer authentication is down
note: ana's run on ana@mbp:22 can't finish`, "\n") {
		if got := Reason(reason); got != reason {
			t.Errorf("%q became %q", reason, got)
		}
	}
}
