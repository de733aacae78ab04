package plancheck_test

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/tfwho/tfwho/runbook"
	"github.com/tfwho/tfwho/runbook/plancheck"
)

func TestCheckRules(t *testing.T) {
	limit := func(n int) values { return values{"name": "api", "limit": n} }
	for name, test := range map[string]struct {
		plan    []sketch
		entries []string
		says    string
	}{
		"a plain edit":  {plan: []sketch{updated("t_quota.x", limit(30), limit(40))}},
		"adopted drift": {plan: []sketch{drifted("t_quota.x", limit(30), limit(40)), kept("t_quota.x", limit(40))}},
		"adopted drift beside an edit": {plan: []sketch{
			drifted("t_quota.x", limit(30), limit(40)), updated("t_quota.x", limit(40), with(limit(40), values{"note": "new"})),
		}},
		"an edit to a neighbour's old value": {plan: []sketch{
			updated(`t_app.x["a"]`, values{"image": "v1"}, values{"image": "v2"}), updated(`t_app.x["b"]`, values{"image": "v2"}, values{"image": "v3"}),
		}},
		"a rollout beside a new instance": {plan: []sketch{
			updated(`t_app.x["a"]`, values{"name": "a", "image": "v1"}, values{"name": "a", "image": "v2"}),
			updated(`t_app.x["b"]`, values{"name": "b", "image": "v2"}, values{"name": "b", "image": "v3"}),
			made(`t_app.x["c"]`, values{"name": "c", "image": "v4"}),
		}},
		"a destroy that was asked for": {plan: []sketch{gone("t_db.x", limit(1)).because(""), gone("t_db.y", limit(2))}},
		"reverted drift": {
			[]sketch{drifted("t_quota.x", limit(30), limit(40)), updated("t_quota.x", limit(40), limit(30))},
			[]string{"drift-reverted"}, "limit is 40 in the world and 30 in the code",
		},
		"a switch turned on by hand": {
			[]sketch{drifted("t_db.x", values{"guard": false}, values{"guard": true}), updated("t_db.x", values{"guard": true}, values{"guard": false})},
			[]string{"drift-reverted"}, "guard is true in the world and false in the code",
		},
		"drift that takes a replacement to undo": {
			[]sketch{drifted("t_quota.x", limit(30), limit(40)), updated("t_quota.x", limit(40), limit(30)).forcedBy("limit")},
			[]string{"drift-forces-replacement"}, "limit is 40",
		},
		"a replacement": {
			[]sketch{updated("t_quota.x", limit(40), limit(30)).forcedBy("limit")},
			[]string{"destroys-or-replaces"}, "forced by limit",
		},
		"an item put in the middle of a list": {
			[]sketch{kept("t_q.x[0]", values{"name": "a"}), updated("t_q.x[1]", values{"name": "c"}, values{"name": "b"}).forcedBy("name"), made("t_q.x[2]", values{"name": "c"})},
			[]string{"count-index-shift"}, "from = t_q.x[0]\n  to   = t_q.x[\"a\"]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := checkSketches(t, test.plan...)
			if !slices.Equal(entriesIn(findings), test.entries) || !strings.Contains(wordsOf(findings), test.says) {
				t.Errorf("got %q, want %q saying %q:\n%s", entriesIn(findings), test.entries, test.says, wordsOf(findings))
			}
		})
	}
}

func TestCheckWithholdsSecrets(t *testing.T) {
	vault := kept("t_vault.v", values{"value": secret("CANARY-1"), "digest": given{"CANARY-hash"}})
	reverted := func(was, is values) []sketch {
		return []sketch{vault, drifted("t_app.x", was, is), updated("t_app.x", is, was)}
	}
	for name, sketches := range map[string][]sketch{
		"marked":                   reverted(values{"a": secret("CANARY-2")}, values{"a": secret("CANARY-3")}),
		"marked in the code only":  reverted(values{"a": secret("CANARY-2")}, values{"a": "CANARY-3"}),
		"inside another value":     reverted(values{"url": "db://u:CANARY-1@h"}, values{"url": "db://u:CANARY-1@g"}),
		"computed beside a secret": reverted(values{"a": secret("x"), "sum": given{"CANARY-4"}}, values{"a": secret("x"), "sum": given{"CANARY-5"}}),
		"taken from such a value":  reverted(values{"a": via{"t_vault.v.digest", "CANARY-6"}}, values{"a": via{"t_vault.v.digest", "CANARY-7"}}),
		"named like a secret":      reverted(values{"env": values{"DB_PASSWORD": "CANARY-8"}}, values{"env": values{"DB_PASSWORD": "CANARY-9"}}),
		"in a URL":                 reverted(values{"a": "db://u:CANARY@h"}, values{"a": "db://u:CANARY" + strings.Repeat("x", 80) + "@h"}),
		"in a command":             reverted(values{"a": "mysql -pCANARY"}, values{"a": "curl -u a:CANARY h"}),
		"in a map's key":           reverted(values{"a": values{"db://u:CANARY@h": 1}}, values{"a": values{"db://u:CANARY@h": 2}}),
		"in a for_each key":        {gone(`module.m["db://u:CANARY@h"].t_q.x["a=1&token=CANARY"]`, values{"n": 1})},
		"in a key that moves":      {gone(`t_q.x["db://u:CANARY@h"]`, values{"name": "q"}), made(`t_q.y["a"]`, values{"name": "q"})},
		"in a URL that would be a key": {
			updated("t_q.x[0]", values{"a": "db://u:CANARY@a"}, values{"a": "db://u:CANARY@b"}),
			gone("t_q.x[1]", values{"a": "db://u:CANARY@b"}).because("delete_because_count_index"),
		},
		"as a key for a shift": {
			updated("t_q.x[0]", values{"a": secret("CANARY-a")}, values{"a": secret("CANARY-b")}),
			gone("t_q.x[1]", values{"a": secret("CANARY-b")}).because("delete_because_count_index"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if findings := checkSketches(t, sketches...); len(findings) == 0 || strings.Contains(wordsOf(findings), "CANARY") {
				t.Errorf("want a finding with no secret, got:\n%s", wordsOf(findings))
			}
		})
	}
}

func TestCheckShowsAModuleChangeAcrossPlans(t *testing.T) {
	one := planJSON(t, updated("module.api.t_pool.x", values{"workers": 4}, values{"workers": 8}))
	other := planJSON(t, updated("module.mail.t_pool.x", values{"workers": 4}, values{"workers": 8}))
	if alone := checkJSON(t, nil, one); len(alone) > 0 {
		t.Errorf("one caller is a plain edit:\n%s", wordsOf(alone))
	}
	together := checkJSON(t, nil, one, other)
	if len(together) != 2 || !strings.Contains(wordsOf(together), "module.api in a and module.mail in b") {
		t.Errorf("want a finding in each plan that names both callers:\n%s", wordsOf(together))
	}
}

func TestCheckAcknowledgesOnlyWhatIsCovered(t *testing.T) {
	document := planJSON(t, gone(`module.db["eu"].t_db.x[0]`, values{"n": 1}), gone(`module.db["eu"].t_db.x[1]`, values{"n": 2}))
	for addresses, want := range map[string]bool{
		`module.db`: true, `module.db["eu"].t_db.x`: true, `module.db.t_db.x[0] module.db.t_db.x[1]`: true,
		`module.d`: false, `module.db["us"]`: false, `module.db.t_db.x[0]`: false, `t_db.x`: false,
	} {
		if got := checkJSON(t, strings.Fields(addresses), document)[0].GetAcknowledged(); got != want {
			t.Errorf("%s: acknowledged is %t", addresses, got)
		}
	}
	if _, err := plancheck.Check(runbook.New(nil), nil, plancheck.Options{Acknowledged: []string{"t_db.x[eu]"}}); err == nil {
		t.Error("an address that lost its quotes was accepted")
	}
}

func TestReadJSONNamesTheCause(t *testing.T) {
	good := string(planJSON(t, gone("t_db.x", values{"a": secret("CANARY")})))
	for input, cause := range map[string]string{
		"":                                   "empty",
		good[:len(good)/2]:                   "cut short",
		"[command]terraform show\n" + good:   "line 1 is not part",
		good + "\n::debug::exit code 0\n":    "line 2 is not part",
		"Terraform will perform the actions": "neither a saved plan nor JSON",
		`{"version":4,"lineage":"x"}`:        "a state",
		`{"format_version":"1.0"}`:           "not a plan",
		`["CANARY"]`:                         "not a plan",
		`{"@level":"info"}` + "\n{}":         "plan -json",

		`{"format_version":"1.0","values":{}}`:                              "a state",
		`{"format_version":"2.0","planned_values":{}}`:                      "upgrade tfwho",
		`{"format_version":"1.2","planned_values":{},"errored":true}`:       "planning failed",
		`{"format_version":"1.2","resource_changes":[null]}`:                "has no change",
		`{"format_version":"1.2","resource_changes":[{"change":{}}]}`:       "not the address",
		`{"format_version":"1.2","resource_changes":[{"change":"CANARY"}]}`: "not a plan",
	} {
		_, err := plancheck.ReadJSON([]byte(input), plancheck.Origin{})
		if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%.40q: got %v, want %q", input, err, cause)
		}
	}
}

// BenchmarkCheck reports reading and checking a plan as a multiple of decoding
// it with terraform-json. The ratio stays level if the work grows linearly.
func BenchmarkCheck(b *testing.B) {
	object := func(i int) values {
		return values{"name": fmt.Sprint("queue-", i), "size": 8, "tier": given{"standard"}, "tags": values{"team": "billing", "env": "prod"}}
	}
	move := func(old, created string, before, after values) []sketch {
		return []sketch{gone(old, with(before, values{"id": given{old}})), made(created, with(after, values{"id": from(nil)}))}
	}
	for _, shape := range []struct {
		name string
		one  func(i int) []sketch
	}{
		{"into-module", func(i int) []sketch {
			return move(fmt.Sprintf("t_q.x[%d]", i), fmt.Sprintf("module.m.t_q.x[%d]", i), object(i), object(i))
		}},
		{"count-to-for-each", func(i int) []sketch {
			return move(fmt.Sprintf("t_q.x[%d]", i), fmt.Sprintf(`t_q.x["k%d"]`, i), object(i), object(i))
		}},
		{"twins", func(i int) []sketch {
			return move(fmt.Sprintf("t_q.x[%d]", i), fmt.Sprintf("t_q.y[%d]", i), object(0), object(0))
		}},
		{"each-renamed-and-edited", func(i int) []sketch {
			return move(fmt.Sprint("t_q.x", i), fmt.Sprint("t_q.y", i), object(i), with(object(i), values{"size": 9}))
		}},
		{"shifted", func(i int) []sketch {
			return []sketch{updated(fmt.Sprintf("t_q.x[%d]", i), object(i), object(i+1)).forcedBy("name")}
		}},
	} {
		for _, size := range []int{1_000, 10_000} {
			b.Run(fmt.Sprint(shape.name, "/", size), func(b *testing.B) {
				var sketches []sketch
				for i := range size {
					sketches = append(sketches, shape.one(i)...)
				}
				benchmarkCheck(b, planJSON(b, sketches...))
			})
		}
	}
}

func benchmarkCheck(b *testing.B, document []byte) {
	var decoding, checking time.Duration
	timed := func(total *time.Duration, work func()) {
		runtime.GC()
		began := time.Now()
		work()
		*total += time.Since(began)
	}
	for b.Loop() {
		timed(&decoding, func() {
			if err := json.Unmarshal(document, &tfjson.Plan{}); err != nil {
				b.Fatal(err)
			}
		})
		timed(&checking, func() {
			if checkJSON(b, nil, document)[0].GetHcl() == "" {
				b.Fatal("no fix was offered")
			}
		})
	}
	b.ReportMetric(float64(checking.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(checking)/float64(decoding), "x-decode")
}
