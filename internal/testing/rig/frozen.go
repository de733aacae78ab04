package rig

import "path/filepath"

// Frozen returns the folders of files that each format's programs wrote. They must not be changed.
func Frozen(t T) []string {
	t.Helper()
	folders, _ := filepath.Glob(filepath.Join(Root(), "e2e", "formats", "testdata", "v*"))
	if len(folders) == 0 {
		t.Fatalf("e2e/formats has no frozen files")
	}
	return folders
}
