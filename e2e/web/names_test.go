package web

import (
	"testing"
	"time"

	"github.com/tfwho/tfwho/internal/testing/rig"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

func TestTheFilterPlacesAnIDThatHasGone(t *testing.T) {
	s := newFixture(t)
	old := s.lock("prod/db", "ana@mbp", time.Minute)
	next := s.lock("prod/db", "raj@x1", time.Minute)
	b := signedIn(t, s.URL, s.Admin)
	b.await("main", "As read")
	b.search(old.GetId())
	b.await("main", "Nothing matches", "a lock that has gone, on "+state("prod/db"), "the lock that is held")
	b.search("Path: " + next.GetPath())
	b.await(row(next), "raj@x1")
}

func TestADiagnosisFollowsItsLock(t *testing.T) {
	s := newFixture(t)
	ana := s.Person("ana", "member")
	_, err := pb.NewRunbookServiceClient(ana.Conn).CreateEntry(t.Context(), &pb.CreateEntryRequest{Entry: &pb.Entry{
		Message: "Error acquiring the state lock", Pair: pb.Pair_PAIR_TWO_OPERATIONS, Fix: "`terraform force-unlock LOCK_ID`",
	}})
	rig.Must(t, err)
	lock := s.lock("prod/db", "ana@mbp", time.Minute)
	apply, command := s.apply(ana, lock, "main"), "force-unlock "+lock.GetId()
	b := signedIn(t, s.URL, ana)
	b.open("/runbook/diagnose")
	b.enter("[name=output]", lockError(lock))
	b.press("form", "Diagnose")
	b.await("article", "Alive", "leave the lock alone")
	b.lacks("main", command)

	die(apply)
	b.await("article", "Dead", command)
	s.unlock("prod/db")
	b.await("article", "That lock has gone")
	b.lacks("main", command)
}
