package server

import (
	"slices"
	"testing"

	"github.com/tfwho/tfwho/server/internal/config"
)

func TestTheCurrentDirectoryIsTheSourceOnlyWhenNoneIsNamed(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if got := wantedSources(nil, nil); !slices.Equal(got, []config.Source{{URL: dir, Unnamed: true}}) {
		t.Errorf("with none: %v", got)
	}
	if got := wantedSources([]config.Source{{URL: "s3://a"}}, []string{"s3://b"}); !slices.Equal(got, []config.Source{{URL: "s3://a"}, {URL: "s3://b"}}) {
		t.Errorf("with two: %v", got)
	}
	t.Chdir("/")
	if got := wantedSources(nil, nil); len(got) > 0 {
		t.Errorf("at the top of the disk: %v", got)
	}
}
