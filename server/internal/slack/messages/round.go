package messages

import (
	"slices"
	"time"

	"github.com/tfwho/tfwho/notify"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/server/internal/policy/ping"
	"github.com/tfwho/tfwho/server/internal/slack/lookup"
)

// A message's buttons are the same for all who see it, and each click is
// checked. These stand for the readers that they are meant for.
var (
	anyApprover = auth.Person{Role: pb.Role_ROLE_APPROVER}
	anyMember   = auth.Person{Role: pb.Role_ROLE_MEMBER}
)

// identity is all that the holder of a lock depends on, outside CI.
type identity struct{ who, owner string }

// round is how everything stands in one round.
type round struct {
	*Syncer
	now time.Time
	// notable are the held locks that are unhealthy or claimed.
	notable []*pb.Lock
	// locks has those by name, and what was found for each other name.
	locks     map[string]*pb.Lock
	people    []auth.Person
	directory lookup.Roster
	searching bool
	holders   map[identity]lookup.Holder
	claims    map[string][]*pb.Claim
	denials   map[string]*pb.Event
}

func (c *Syncer) survey(now time.Time) *round {
	s := &round{
		Syncer: c, now: now, notable: c.Locks.Unhealthy(), people: c.People.People(),
		locks: map[string]*pb.Lock{}, holders: map[identity]lookup.Holder{}, claims: map[string][]*pb.Claim{}, denials: map[string]*pb.Event{},
	}
	s.directory, s.searching = c.roster.current()
	for _, lock := range s.notable {
		s.locks[lock.GetName()] = lock
	}
	for _, claim := range c.People.Claims() {
		s.claims[claim.Lock] = append(s.claims[claim.Lock], claim.Proto())
		if _, seen := s.locks[claim.Lock]; !seen && s.isHeld(claim.Lock) {
			s.notable = append(s.notable, s.locks[claim.Lock])
		}
	}
	for _, event := range c.recent.events {
		if ping.ClosesRequest(event) {
			s.denials[event.GetLock()] = event
		}
	}
	return s
}

func (s *round) isHeld(name string) bool {
	lock, found := s.lock(name)
	return found && lock.GetEnd() == nil
}

// lock gives one answer about a lock for the whole round.
func (s *round) lock(name string) (*pb.Lock, bool) {
	lock, seen := s.locks[name]
	if !seen {
		lock, _ = s.Locks.Find(name)
		s.locks[name] = lock
	}
	return lock, lock != nil
}

func (s *round) actions(reader auth.Person, lock *pb.Lock) []pb.Action {
	seen, _ := s.Locks.Get(reader, lock.GetName())
	return seen.GetActions()
}

func (s *round) holder(lock *pb.Lock) lookup.Holder {
	if lock.GetRun().GetInfo().GetCiJob() != nil {
		// Jobs that different people started share a Who.
		return s.directory.Find(lock, s.people)
	}
	key := identity{who: lock.GetWho(), owner: lock.GetOwner()}
	holder, known := s.holders[key]
	if !known {
		holder = s.directory.Find(lock, s.people)
		s.holders[key] = holder
	}
	return holder
}

func (s *round) userOf(name string) string {
	person, _ := s.People.Person(name)
	return s.directory.UserOf(person)
}

func (s *round) calls() []ping.Call {
	told := map[string]time.Time{}
	for _, message := range s.outbox.messages {
		for _, item := range message.Items {
			if message.Topic == notify.TopicHolder {
				told[item.Lock] = message.Sent
			}
		}
	}
	var calls []ping.Call
	for _, lock := range s.notable {
		claimed := len(s.claims[lock.GetName()]) > 0
		// Most are not due yet, and their holders need not be looked for every round.
		if !claimed && lock.GetRequest() == nil && !s.Times.Due(lock, s.now) {
			continue
		}
		situation := ping.Situation{Lock: lock, Searching: s.searching, Told: told[lock.GetName()], Channel: s.ChannelOf(lock), Claimed: claimed}
		// Until the directory is read, only an owner's own Slack ID is sure.
		if holder := s.holder(lock); (holder.Owns || !s.searching) && !s.pace.refuses(holder.User, s.now) {
			situation.Holder = holder.User
		}
		calls = append(calls, s.Times.Calls(situation, s.now)...)
	}
	for _, event := range s.recent.events {
		if lock, found := s.lock(event.GetLock()); found {
			news := ping.News{Event: event, Lock: lock, Retaken: s.Locks.Locked(lock.GetState()), Holder: s.holder(lock).User, Channel: s.ChannelOf(lock)}
			calls = append(calls, news.Calls(s.userOf, s.now)...)
		}
	}
	return calls
}

func (s *round) notice(message ping.Message) notify.Notice {
	notice := notify.Notice{Topic: message.Topic}
	for _, item := range message.Items {
		if lock, found := s.lock(item.Lock); found {
			notice.Cards = append(notice.Cards, s.card(message, item, lock))
		}
	}
	slices.SortStableFunc(notice.Cards, ping.MostPressingFirst)
	return notice
}

// closing returns the end of a request that a card should tell: the one that its
// message was sent for, else the lock's latest, unless another request is open.
func (s *round) closing(item ping.Item, lock *pb.Lock) *pb.Event {
	if item.Event != 0 {
		if i := slices.IndexFunc(s.recent.events, func(event *pb.Event) bool { return event.GetSequence() == item.Event }); i >= 0 {
			return s.recent.events[i]
		}
	} else if lock.GetRequest() == nil {
		return s.denials[lock.GetName()]
	}
	return nil
}

func (s *round) card(message ping.Message, item ping.Item, lock *pb.Lock) notify.Card {
	card := notify.Card{Lock: lock, Denial: s.closing(item, lock)}
	if lock.GetEnd() != nil || message.IsNews() {
		return card
	}
	holder := s.holder(lock)
	direct := message.Topic == notify.TopicHolder
	switch {
	case direct && holder.Owns && holder.User == message.To:
		card.Actions = lock.GetActions()
		if owner, _ := s.People.Person(lock.GetOwner()); owner.EndedRole != pb.Role_ROLE_UNSPECIFIED {
			// The refusal of their click tells them to sign in again, which a missing button would not.
			owner.Role = owner.EndedRole
			card.Actions = s.actions(owner, lock)
		}
	case direct:
		card.Actions = s.actions(anyMember, lock)
	default:
		card.Actions, card.Holder, card.Claims = s.actions(anyApprover, lock), holder.User, s.claims[lock.GetName()]
	}
	card.Claimable = !holder.Owns && s.People.Claimable(lock.GetWho())
	return card
}
