package wrap

import (
	"bytes"
	"crypto/sha256"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"golang.org/x/term"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/input"
	"github.com/tfwho/tfwho/internal/tfcommand"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// intent is what a command would do if it started now, as far as that rests on
// files. A queued run starts only if this is as it was when the run was typed.
type intent struct {
	// startDir is where the engine is started, and dir where it works.
	startDir, dir string
	folder        os.FileInfo
	enginePath    string
	engine        os.FileInfo
	state         tfcommand.State
	backend       []byte
	// files and checkout are left out if someone will see a plan before anything changes.
	files    map[string]digest
	checkout digest
}

// digest is zero for what cannot be read.
type digest [sha256.Size]byte

func readIntent(p program) intent {
	startDir, err := realDir()
	if err != nil {
		return intent{}
	}
	command := tfcommand.Parse(startDir, p.argv[1:], p.environ)
	i := intent{startDir: startDir, dir: command.Dir, enginePath: p.path, files: map[string]digest{}}
	i.folder, _ = os.Stat(command.Dir)
	i.engine, _ = os.Stat(p.path)
	i.state, _ = command.State()
	// A saved plan names its own backend.
	if command.PlanFile() == "" {
		i.backend = command.BackendSettings()
	}
	if given := command.GivenFile(); given != "" {
		i.files[given] = digestOf(given)
	} else if actsOnCodeUnseen(command) {
		for _, path := range command.CodeFiles() {
			i.files[path] = digestOf(path)
		}
		i.checkout = checkoutDigest(command.Dir)
	}
	return i
}

// actsOnCodeUnseen reports whether the code decides what the command changes,
// with nobody to look first. An answer from a pipe was given before the wait.
func actsOnCodeUnseen(command tfcommand.Command) bool {
	switch command.Name {
	case "apply", "destroy":
		return command.On("auto-approve") || !term.IsTerminal(int(os.Stdin.Fd()))
	default:
		return slices.Contains([]string{"refresh", "import", "init"}, command.Name)
	}
}

func digestOf(path string) digest {
	file, err := input.OpenRegular(path)
	if err != nil {
		return digest{}
	}
	defer file.Close()
	hash := sha256.New()
	// A file under /dev/fd can share its offset with the engine's descriptor.
	if _, err := io.Copy(hash, io.NewSectionReader(file, 0, math.MaxInt64)); err != nil {
		return digest{}
	}
	return digest(hash.Sum(nil))
}

// changeIn says how now differs from i, or nothing if it does not.
func (i intent) changeIn(now intent) string {
	switch {
	case now.startDir != i.startDir || now.dir != i.dir || !sameFile(i.folder, now.folder):
		return "The folder " + i.dir + " was moved, removed or replaced, or a link to it was."
	case now.state.Address != i.state.Address && now.state.Address != "":
		return "It queued for " + i.state.Address + ", and would now lock " + now.state.Address + "."
	case !sameState(i.state, now.state) || !bytes.Equal(now.backend, i.backend):
		return "The settings of the backend of " + i.state.Address + " are not those that it queued with."
	case !sameFile(i.engine, now.engine) || i.engine != nil && !now.engine.ModTime().Equal(i.engine.ModTime()):
		return "The engine " + i.enginePath + " was replaced or removed."
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(i.files)), maps.Keys(now.files))
	slices.Sort(paths)
	for _, path := range paths {
		if now.files[path] != i.files[path] {
			return path + " was changed, added or removed."
		}
	}
	if now.checkout != i.checkout {
		return "The git commit, or a file that git tracks in " + i.dir + ", has changed."
	}
	return ""
}

func sameFile(a, b os.FileInfo) bool { return a == nil && b == nil || os.SameFile(a, b) }

func sameState(a, b tfcommand.State) bool {
	return a.Address == b.Address && a.Guessed == b.Guessed && slices.Equal(a.Locks, b.Locks) &&
		slices.EqualFunc(a.Stores, b.Stores, func(a, b *pb.Store) bool { return proto.Equal(a, b) })
}
