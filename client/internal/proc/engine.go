package proc

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"io"
	"os"
	"slices"
)

// enginePackages are the main packages of Terraform and OpenTofu.
var enginePackages = []string{"github.com/hashicorp/terraform", "github.com/opentofu/opentofu/cmd/tofu"}

// IsEngine reports whether the file at path is the binary of Terraform or
// OpenTofu. A name proves nothing: scripts and launchers go by it too.
func IsEngine(path string) bool { return ProgramAt(path) == EngineProgram }

// Program is what a binary was built from.
type Program int

// The programs that tfwho tells apart.
const (
	OtherProgram Program = iota
	EngineProgram
	TfwhoProgram
)

// ProgramAt goes by the Go build information in the file at path.
func ProgramAt(path string) Program {
	switch main := mainPackage(path); {
	case slices.Contains(enginePackages, main):
		return EngineProgram
	case main == "github.com/tfwho/tfwho/cmd/tfwho":
		return TfwhoProgram
	default:
		return OtherProgram
	}
}

func mainPackage(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := buildinfo.Read(file); err == nil {
		return info.Path
	}
	return mainPackageBySegments(file)
}

// Image returns a path at which the binary that a process is running can be read.
func Image(pid int) string { return executable(pid) }

// mainPackageBySegments reads the build information of a binary whose section
// table a packager has damaged, as conda-forge's patching does. The loader
// needs only the segments, and the information opens a writable one.
func mainPackageBySegments(file io.ReaderAt) string {
	binary, err := elf.NewFile(withoutSections{file})
	if err != nil {
		return ""
	}
	for _, segment := range binary.Progs {
		if segment.Type != elf.PT_LOAD || segment.Flags&elf.PF_W == 0 {
			continue
		}
		head := make([]byte, 512)
		if _, err := segment.ReadAt(head, 0); err != nil || !bytes.HasPrefix(head, []byte("\xff Go buildinf:")) {
			continue
		}
		_, rest, _ := bytes.Cut(head, []byte("path\t"))
		path, _, _ := bytes.Cut(rest, []byte{'\n'})
		return string(path)
	}
	return ""
}

// withoutSections shows a 64-bit ELF file as having no section table.
type withoutSections struct{ io.ReaderAt }

func (w withoutSections) ReadAt(p []byte, offset int64) (int, error) {
	// Where e_shoff, and then e_shnum and e_shstrndx, lie in the header.
	const tableStart, tableEnd, countStart, headerSize = 40, 48, 60, 64
	n, err := w.ReaderAt.ReadAt(p, offset)
	for at := offset; at < min(headerSize, offset+int64(n)); at++ {
		if tableStart <= at && at < tableEnd || countStart <= at {
			p[at-offset] = 0
		}
	}
	return n, err
}
