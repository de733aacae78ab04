package plancheck_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCheckPairs(t *testing.T) {
	twin := values{"size": 8, "kind": "ssd"}
	role := func(name string) values { return values{"name": name, "id": given{name + "-id"}} }
	newRole := func(name string) values { return values{"name": name, "id": from(nil)} }
	for name, test := range map[string]struct {
		plan  []sketch
		moves []string
		says  string
	}{
		"one edit under the same name": {
			[]sketch{gone("t_db.a", values{"name": "orders", "tier": "small"}), made("t_db.b", values{"name": "orders", "tier": "large"})},
			[]string{"t_db.a -> t_db.b"}, `tier goes from "small" to "large"`,
		},
		"a name outranks an edited Name tag": {
			[]sketch{gone("t_db.a", values{"bucket": "logs", "tags": values{"Name": "a"}}), made("t_db.b", values{"bucket": "logs", "tags": values{"Name": "b"}})},
			[]string{"t_db.a -> t_db.b"}, "tags.Name",
		},
		"another name is another object": {
			[]sketch{gone("t_db.db", with(twin, values{"name": "db"})), made("t_db.cache", with(twin, values{"name": "cache"}))},
			nil, `name goes from "db" to "cache"`,
		},
		"the same name in another place is another object": {
			[]sketch{gone("t_net.a", values{"name": "main", "vpc_id": "one"}), made("t_net.b", values{"name": "main", "vpc_id": "two"})},
			nil, "not enough to be sure",
		},
		"defaults are no evidence": {
			[]sketch{gone("t_file.db", values{"mode": given{"rw"}, "input": "db"}), made("t_file.cache", values{"mode": given{"rw"}, "input": from{"t_role.new.id"}}), made("t_role.new", newRole("new"))},
			nil, "no longer in the code",
		},
		"an unknown value is not an equal one": {
			[]sketch{
				gone("t_grant.db", values{"policy": "read", "role": "db-id"}), gone("t_role.db", role("db")), made("t_role.database", newRole("db")),
				made("t_grant.cache", values{"policy": "read", "role": from{"t_role.cache.id"}}), made("t_role.cache", newRole("cache")),
			},
			[]string{"t_role.db -> t_role.database"}, "",
		},
		"twins go by what they refer to": {
			[]sketch{
				gone("t_role.a", role("ana")), gone("t_role.b", role("raj")), made("t_role.c", newRole("raj")), made("t_role.d", newRole("ana")),
				gone("t_key.p", values{"role": "ana-id"}), gone("t_key.q", values{"role": "raj-id"}),
				made("t_key.r", values{"role": from{"t_role.c.id"}}), made("t_key.s", values{"role": from{"t_role.d.id"}}),
			},
			[]string{"t_key.p -> t_key.s", "t_key.q -> t_key.r", "t_role.a -> t_role.d", "t_role.b -> t_role.c"}, "",
		},
		"twins go by what refers to them": {
			[]sketch{
				gone("t_disk.a", with(twin, values{"id": given{"one"}})), gone("t_disk.b", with(twin, values{"id": given{"two"}})),
				made("t_disk.c", with(twin, values{"id": from(nil)})), made("t_disk.d", with(twin, values{"id": from(nil)})),
				updated("t_vm.x", values{"disk": "two"}, values{"disk": from{"t_disk.c.id"}}),
			},
			[]string{"t_disk.a -> t_disk.d", "t_disk.b -> t_disk.c"}, "what refers to it",
		},
		"twins with nothing to go by": {
			[]sketch{gone("t_disk.a", twin), gone("t_disk.b", twin), made("t_disk.c", twin), made("t_disk.d", twin)},
			nil, "ambiguous",
		},
		"one person's password is not the next one's": {
			[]sketch{gone(`t_pass.user["ana"]`, values{"length": 16}).because("delete_because_each_key"), made(`t_pass.user["raj"]`, values{"length": 16})},
			nil, "no longer in the block's for_each",
		},
		"a key that was respelled": {
			[]sketch{gone(`t_db.x["a"]`, values{"name": "orders"}).because("delete_because_each_key"), made(`t_db.x["b"]`, values{"name": "orders"})},
			[]string{`t_db.x["a"] -> t_db.x["b"]`}, "",
		},
		"a resource that leaves an instance behind is not moved whole": {
			[]sketch{gone("t_db.a[0]", values{"name": "x"}), gone("t_db.a[1]", values{"name": "y"}), made("t_db.b[0]", values{"name": "x"})},
			[]string{"t_db.a[0] -> t_db.b[0]"}, "",
		},
		"a module is not moved onto one that has objects": {
			[]sketch{gone("module.a.t_db.x", values{"name": "x"}), made("module.b.t_db.x", values{"name": "x"}), kept("module.b.t_db.y", values{"name": "y"})},
			[]string{"module.a.t_db.x -> module.b.t_db.x"}, "",
		},
		"a module that is still called is not moved whole": {
			[]sketch{gone("module.a.t_db.x", values{"name": "x"}), made("module.b.t_db.x", values{"name": "x"}), made("module.a.t_vm.z", values{"name": "z"})},
			[]string{"module.a.t_db.x -> module.b.t_db.x"}, "",
		},
		"types that only share a name": {
			[]sketch{gone("aws_iam_role.x", values{"name": "ci"}), made("aws_iam_user.x", values{"name": "ci"}),
				gone("aws_s3_bucket.x", values{"bucket": "logs"}), made("aws_s3_bucket_versioning.x", values{"bucket": "logs"})},
			nil, "no longer in the code",
		},
		"a key stays text": {
			[]sketch{gone(`t_db.a["${x}\"\n"]`, values{"name": "x"}), made("t_db.b", values{"name": "x"})},
			[]string{`t_db.a["$${x}\"\n"] -> t_db.b`}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := checkSketches(t, test.plan...)
			if diff := cmp.Diff(test.moves, movesIn(findings)); diff != "" || slices.Contains(entriesIn(findings), "type-change") {
				t.Errorf("moves (-want +got):\n%s\n%s", diff, wordsOf(findings))
			}
			if !strings.Contains(wordsOf(findings), test.says) {
				t.Errorf("the findings lack %q:\n%s", test.says, wordsOf(findings))
			}
		})
	}
}

func TestCheckNeverGuessesAnImportID(t *testing.T) {
	retyped := func(from, to string) (hcl, edit string) {
		finding := checkSketches(t, gone(from+".x", values{"name": "app", "id": given{"ns/app"}}), made(to+".x", values{"name": "app"}))[0]
		if !strings.Contains(finding.GetHcl(), "destroy = false") {
			t.Errorf("%s is not forgotten:\n%s", from, finding.GetHcl())
		}
		return finding.GetHcl(), finding.GetEdit()
	}
	if hcl, edit := retyped("kubernetes_config_map", "kubernetes_config_map_v1"); !strings.Contains(hcl, `id = "ns/app"`) || edit != "" {
		t.Errorf("a known form of ID was not filled in: %s%s", hcl, edit)
	}
	if hcl, edit := retyped("acme_machine", "acme_linux_machine"); strings.Contains(hcl, "ns/app") || edit == "" {
		t.Errorf("an ID was guessed: %s", hcl)
	}
}

func TestCheckTellsManyTwinsApartByKeyOnly(t *testing.T) {
	var keyed, nameless []sketch
	for i := range 100 {
		twin := values{"kind": "ssd"}
		keyed = append(keyed, gone(fmt.Sprintf("t_disk.a[%d]", i), twin), made(fmt.Sprintf("t_disk.b[%d]", i), twin))
		nameless = append(nameless, gone(fmt.Sprintf("t_disk.a%d", i), twin), made(fmt.Sprintf("t_disk.b%d", i), twin))
	}
	if moves := movesIn(checkSketches(t, keyed...)); !slices.Equal(moves, []string{"t_disk.a -> t_disk.b"}) {
		t.Errorf("keyed twins: %q", moves)
	}
	findings := checkSketches(t, nameless...)
	if moves, doubts := movesIn(findings), strings.Count(wordsOf(findings), "ambiguous"); moves != nil || doubts != 100 {
		t.Errorf("nameless twins: %d called ambiguous, and moves %q", doubts, moves)
	}
}

// Objects with names are renamed, edited, removed and added at random. Every
// move must be a true one, and every true one must be found.
func TestCheckFindsExactlyTheTrueMoves(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var sketches []sketch
		var want []string
		for i := range 5 + random.IntN(60) {
			object := values{"name": fmt.Sprint("n", i), "tier": fmt.Sprint("tier", random.IntN(2)), "size": 1 + random.IntN(2)}
			old, created := fmt.Sprintf("t_db.old%d", i), fmt.Sprintf("module.m%d.t_db.new%d", random.IntN(3), random.IntN(1000)*100+i)
			switch fate := random.IntN(4); fate {
			case 0:
				sketches = append(sketches, gone(old, object))
			case 1:
				sketches = append(sketches, made(created, object))
			default:
				sketches = append(sketches, gone(old, object), made(created, with(object, values{"size": object["size"].(int) + fate - 2})))
				want = append(want, old+" -> "+created)
			}
		}
		random.Shuffle(len(sketches), func(i, j int) { sketches[i], sketches[j] = sketches[j], sketches[i] })
		slices.Sort(want)
		if diff := cmp.Diff(want, movesIn(checkSketches(t, sketches...))); diff != "" {
			t.Fatalf("seed %d (-want +got):\n%s", seed, diff)
		}
	}
}
