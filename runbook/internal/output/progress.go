package output

import "strings"

// steps are what an engine prints after an address when it begins some work on
// it, while it waits, and when it has finished.
var steps = [...]struct{ verb, begun, waiting, finished string }{
	{"Creating", "Creating...", "Still creating...", "Creation complete"},
	{"Modifying", "Modifying...", "Still modifying...", "Modifications complete"},
	{"Destroying", "Destroying...", "Still destroying...", "Destruction complete"},
	{"Importing", "Importing from ID", "Preparing import...", "Import prepared!"},
	{"Reading", "Refreshing state...", "Still reading...", "Read complete"},
}

// The steps before this one change the world.
const firstHarmlessStep = 3

// progress is how far the output's latest run has come.
type progress struct {
	sawEngine, midApply bool
	// unfinished counts, for each of steps, the objects that it was begun on.
	unfinished [len(steps)]int
}

func (p *progress) restart() { p.midApply, p.unfinished = false, [len(steps)]int{} }

// underway names the one kind of unfinished work. A refresh never says that it
// has finished, so any other work outranks it.
func (p *progress) underway() (verb string) {
	for i, count := range p.unfinished {
		switch {
		case count == 0:
		case verb == "":
			verb = steps[i].verb
		case i < len(steps)-1:
			return ""
		}
	}
	return verb
}

// readStep reads line if it has one of steps.
func (p *progress) readStep(line string) bool {
	for rest, found := line, true; found; {
		if _, rest, found = strings.Cut(rest, ": "); rest == "" || rest[0] < 'C' || rest[0] > 'S' {
			continue
		}
		for i := range steps {
			switch step, count := &steps[i], &p.unfinished[i]; {
			case strings.HasPrefix(rest, step.begun):
				p.midApply = p.midApply && step.verb != "Reading"
				*count++
			case strings.HasPrefix(rest, step.waiting):
				*count = max(*count, 1)
			case strings.HasPrefix(rest, step.finished):
				p.midApply = p.midApply || i < firstHarmlessStep && !strings.HasPrefix(line, "data.") && !strings.Contains(line, ".data.")
				*count = max(*count-1, 0)
			default:
				continue
			}
			return true
		}
	}
	return false
}

// readProgress reads line if it is an engine's account of its work, or a
// shell's or a CI system's of theirs. Either ends a diagnostic.
func (p *parser) readProgress(line string) bool {
	switch {
	case len(line) < len("No changes."):
		return hasAnyPrefix(line, "$ ", "##[")
	case strings.Contains(line, "-exec): "):
		p.sawEngine = true
		return true
	case p.readStep(line), !p.inDiagnostic() && runsEngine(line):
	case strings.HasPrefix(line, "Plan: ") && strings.Contains(line, " to add"),
		containsAny(line, "Apply complete!", "Destroy complete!", "successfully initialized!", "No changes. ", "The configuration is valid"):
		p.outcome.Succeeded = true
		p.restart()
	case containsAny(line, "Initializing the backend", "will perform the following actions"):
		p.restart()
	case containsAny(line, ": Reading...", " elapsed]", "state lock. This may take", "Initializing provider plugins", "Initializing modules"):
	default:
		return hasAnyPrefix(line, "$ ", "##[", "Cleaning up ", "Uploading artifacts")
	}
	p.sawEngine = true
	// A line that holds an error too is many lines run together.
	return !strings.Contains(line, "Error") || strings.HasSuffix(line, "]")
}

// runsEngine knows a command line that starts an engine, after any prompt.
func runsEngine(line string) bool {
	const longestPrompt = 200
	if !containsAny(line, "terra", "tofu") {
		return false
	}
	for _, engine := range [...]string{"terraform ", "tofu ", "terragrunt "} {
		prompt, arguments, found := strings.Cut(line[:min(len(line), longestPrompt)], engine)
		if found && hasAnyPrefix(arguments, "init", "plan", "apply", "destroy", "import", "refresh", "run", "-chdir") {
			prompt = strings.TrimRight(prompt, " ")
			return prompt == "" || prompt == "Run" || strings.ContainsAny(prompt[len(prompt)-1:], "$#%>+") || strings.HasSuffix(prompt, "❯")
		}
	}
	return false
}
