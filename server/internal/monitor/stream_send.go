package monitor

import (
	"crypto/sha256"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// deliverSoon delivers in a goroutine of its own, so that a witness that does
// not read holds up nobody, and is still heard. At most one more waits behind it.
func (link *Link) deliverSoon() {
	if !link.due.Swap(true) {
		go func() {
			if err := link.Deliver(); err != nil {
				link.witness.HangUp(err)
			}
		}()
	}
}

// Deliver sends the witness what it has not been told yet.
func (link *Link) Deliver() error {
	link.delivering.Lock()
	defer link.delivering.Unlock()
	link.due.Store(false)
	news, err := link.news()
	for _, message := range news {
		if err := link.witness.Send(message); err != nil {
			return err
		}
	}
	return err
}

// news returns what this stream has not been told yet.
func (link *Link) news() ([]*pb.ReportRunResponse, error) {
	caller, err := link.caller()
	if err != nil {
		return nil, err
	}
	var mail lockstate.Mail
	known := false
	link.state.look(func(l *lockstate.Tracker) {
		if mail, known = l.Mail(link.run.GetId(), time.Now()); !link.current() {
			known = false
		} else if lock := mail.Outlook.GetLock(); lock != nil {
			mail.Outlook.Lock = link.state.show(l, lock.GetName(), &caller.Person)
		}
	})
	if !known {
		return nil, superseded()
	}

	var news []*pb.ReportRunResponse
	if mail.Stop != nil && (mail.Stops != link.sent.Stops || !proto.Equal(mail.Stop, link.sent.Stop)) {
		news = append(news, &pb.ReportRunResponse{Message: &pb.ReportRunResponse_Stop{Stop: mail.Stop}})
	}
	if mail.Probe != 0 && mail.Probe != link.sent.Probe {
		news = append(news, &pb.ReportRunResponse{Message: &pb.ReportRunResponse_Probe{Probe: &pb.Probe{Nonce: mail.Probe}}})
	}
	outlook, err := proto.MarshalOptions{Deterministic: true}.Marshal(mail.Outlook)
	if err != nil {
		return nil, err
	}
	if digest := sha256.Sum256(outlook); digest != link.sentOutlook {
		link.sentOutlook = digest
		news = append(news, &pb.ReportRunResponse{Message: &pb.ReportRunResponse_Outlook{Outlook: mail.Outlook}})
	}
	if link.echo.Swap(false) || mail.StoredSequence != link.sent.StoredSequence {
		news = append(news, &pb.ReportRunResponse{Message: &pb.ReportRunResponse_StoredSequence{StoredSequence: mail.StoredSequence}})
	}
	mail.Outlook = nil
	link.sent = mail
	return news, nil
}
