package phase

// doubt is what a tracker knows of lines that may not be the engine's own.
//
// Without colour, the text of a warning or an error starts at the first column
// and nothing marks its end. So do outputs in any case. That text can be any of
// the engine's own lines, so only its place in the run tells them apart:
//
//   - Warnings before any work are about the backend or the command line.
//   - Warnings on a plan that asks for approval end at the prompt.
//   - Any other warning, an error, and the outputs come after all work.
//
// A line in doubt counts against holding, and for an incomplete state.
type doubt struct {
	// open says that the next line may be someone else's text.
	open bool
	// before is the tracker as it was ahead of the plan's warnings, until the
	// engine has been seen to wait at its prompt.
	before *Tracker
	// ended says that a line in doubt has reported the run's end.
	ended bool
	// erased says that a prompt has disproved a Started that had been believed,
	// and started that the prompt was then answered, so it may have been text itself.
	erased, started bool
}

// weigh follows the doubt through an event, and returns the kind that it counts as.
func (t *Tracker) weigh(event Event) Kind {
	kind, inDoubt := event.Kind, t.doubt.open
	switch kind {
	case Warning, AuthorsWarning:
		t.warned(kind)
	case Approval:
		t.asked(event.Waiting)
	case Answered:
		t.doubt.started = t.doubt.erased
	case Started, Finished:
		if t.onlyPlans() {
			return Other
		}
	case Ended:
		if t.doubt.open = true; inDoubt {
			t.doubt.ended = true
			return Releasing
		}
		t.saved = len(t.inFlight) == 0
	case LockError:
		if t.doubt.open = true; inDoubt || t.seen[Started] {
			return Error
		}
	case Error, UnlockError, SaveError, ProviderLost:
		t.doubt.open = true
	default:
	}
	return kind
}

func (t *Tracker) warned(kind Kind) {
	worked := t.seen[Progress] || t.seen[Planned] || t.seen[Approval] || t.seen[Started]
	if t.doubt.open || !worked && kind != AuthorsWarning {
		return
	}
	willAsk := t.rules.Applies && !t.rules.AutoApproves && t.seen[Planned] && !t.seen[NothingToApply]
	if willAsk && !t.seen[Approval] && !t.seen[Started] {
		t.doubt.before = t.Clone()
	}
	t.doubt.open = true
}

// asked weighs an approval prompt. Text always ends in a newline, so a prompt
// that is waiting is the engine's. One that was answered ahead, as from a pipe,
// looks like text. The first of those is believed: if it is text, the lock is
// held until the real one, which puts the rest in doubt.
func (t *Tracker) asked(waiting bool) {
	before, first := t.doubt.before, !t.seen[Approval]
	switch {
	case before != nil && (waiting || first):
		erased := !first && t.seen[Started]
		t.returnTo(before)
		if t.doubt.erased = erased; !waiting {
			t.doubt.before = before
		}
	case before != nil:
		t.doubt.open, t.interrupted = true, before.interrupted
	case !first || t.seen[Started]:
		t.doubt.open = true
	}
}

// returnTo forgets what was read since earlier, but for what no text can bring about.
func (t *Tracker) returnTo(earlier *Tracker) {
	gap, firstHolding := t.seen[Gap], t.firstHolding
	*t = *earlier.Clone()
	t.seen[Gap], t.firstHolding = gap, firstHolding
}

func (t *Tracker) onlyPlans() bool { return t.rules.Plans && !t.rules.Applies }

// CanBeChanging reports whether a line that tells of a change to a resource can
// be true at this point. In a plan, or ahead of its approval, it is only text.
func (t *Tracker) CanBeChanging() bool {
	return !t.onlyPlans() && (t.doubt.before == nil || t.seen[Approval])
}
