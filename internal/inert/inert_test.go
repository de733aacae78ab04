package inert

import "testing"

func TestTextStaysText(t *testing.T) {
	for _, c := range []struct{ name, got, want string }{
		{"escape sequence", Line("a\x1b[2Jb"), "a\ufffd[2Jb"},
		{"forged second line", Line("ana\r\nDEAD"), "ana  DEAD"},
		{"right-to-left override", Line("a\u202eb"), "a\ufffdb"},
		{"meant line breaks", Text("a\r\nb\x07"), "a\nb\ufffd"},
		{"colour codes", Uncoloured("\x1b[0m\x1b[1;32ma\x1b[?25lb"), "ab"},
		{"unfinished colour code", Uncoloured("a\x1b[3") + Uncoloured("b\x1b"), "ab"},
		{"only whole colour codes", string(AppendUncolouredStrictly(nil, []byte("\x1b[1;32ma\x1b[2Kb\x1b[3"))), "a\x1b[2Kb\x1b[3"},
		{"other escapes", Uncoloured("\x1b]0\x1b[1 m\x1b\x1b[0m."), "\x1b]0\x1b[1 m\x1b."},
		{"plain word", Arg("s3://b/env:/x"), "s3://b/env:/x"},
		{"substitution", Arg("$(rm x)'"), `'$(rm x)'\'''`},
		{"empty word", Arg(""), "''"},
		{"short text", Clip("abc", 3), "abc"},
		{"cut inside a letter", Clip("ééééé", 8), "éé…"},
		{"invalid bytes", Clip("a\xff", 8), "a\ufffd"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, c.got, c.want)
		}
	}
}
