package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/client/internal/look"
	"github.com/tfwho/tfwho/internal/retry"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	// watchSilence is four missed messages.
	watchSilence = 20 * time.Second
	watchRetry   = time.Second
	// watchLookEvery is under the daemon's 5 s between messages, so that each of those brings a look.
	watchLookEvery = 4 * time.Second
)

// lockWatch shows a stream of locks: redrawn on a terminal, else once per change.
type lockWatch struct {
	*session
	name naming
	// shown is the gist of what was last shown, and nil while the daemon is lost.
	shown  *pb.WatchLocksResponse
	looked time.Time
}

// watchLocks runs until it is interrupted or refused. Once the daemon has
// answered, it outlasts that daemon's restarts.
func (s *session) watchLocks(ctx context.Context, name naming) error {
	w, pauses := lockWatch{session: s, name: name}, retry.Doubling(watchRetry, watchRetry)
	for answered := false; ; time.Sleep(pauses.Next()) {
		err := w.follow(ctx)
		if answered = answered || w.shown != nil; !answered || status.Code(err) != codes.Unavailable {
			return err
		}
		if w.shown != nil {
			fmt.Fprintf(s.errOut, "Lost the daemon at %s, so the locks above may have changed. Trying again.\n", s.now().Format(time.TimeOnly))
			w.shown = nil
		}
		s.conn.ResetConnectBackoff()
	}
}

func (w *lockWatch) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(watchSilence, func() { cancel(status.Error(codes.Unavailable, "It has sent nothing for 20 seconds.")) })
	defer silence.Stop()
	stream, err := w.locks().WatchLocks(ctx, &pb.WatchLocksRequest{Ref: w.name.ref, Root: w.name.root, Stores: w.name.stores})
	for err == nil {
		var message *pb.WatchLocksResponse
		if message, err = stream.Recv(); err == nil {
			// A slow pipe is not the daemon's silence.
			silence.Stop()
			w.look(ctx, message)
			err = w.show(message)
			silence.Reset(watchSilence)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// look brings a message up to date with a look at this machine, if one is due.
func (w *lockWatch) look(ctx context.Context, message *pb.WatchLocksResponse) {
	if w.now().Sub(w.looked) < watchLookEvery {
		return
	}
	w.looked = w.now()
	// A daemon that has gone shows in the stream.
	if locks, err := look.Report(ctx, w.locks(), message.GetLocks()); err == nil {
		message.Locks = locks
	}
}

func (w *lockWatch) show(message *pb.WatchLocksResponse) error {
	before := w.shown
	w.shown = gist(message)
	redraws := w.onTerminal && !w.asJSON
	if !redraws && proto.Equal(before, w.shown) {
		return nil
	}
	if w.asJSON {
		return w.encode(apiJSON{message}, "")
	}
	var frame strings.Builder
	screen := w.screen()
	screen.Out = &frame
	fmt.Fprintf(&frame, "Locks at %s\n", message.GetTime().AsTime().Local().Format(time.DateTime))
	screen.Locks(w.name.ref, &pb.ListLocksResponse{
		Locks: message.GetLocks(), Sources: message.GetSources(), Unwatched: message.GetUnwatched(), UnwatchedLocks: message.GetUnwatchedLocks(),
		Resolution: message.GetResolution(), Time: message.GetTime(), ReadTime: message.GetReadTime(),
	})
	text := frame.String() + "\n"
	if redraws {
		text = homeAndErase + fitTerminal(frame.String())
	}
	_, err := fmt.Fprint(w.out, text)
	return err
}

const homeAndErase = "\x1b[H\x1b[J"

// fitTerminal cuts a frame's end, since scrolling would hide the worst locks.
func fitTerminal(frame string) string {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || height < 3 || width < 1 {
		return frame
	}
	kept, rows := "", 0
	for line := range strings.Lines(frame) {
		if rows += max(1, (utf8.RuneCountInString(line)-1+width-1)/width); rows > height-2 {
			return kept + "More is cut off. See: tfwho locks\n"
		}
		kept += line
	}
	return frame
}

// gist leaves out what changes merely because time passes.
func gist(message *pb.WatchLocksResponse) *pb.WatchLocksResponse {
	message = proto.CloneOf(message)
	message.Time, message.ReadTime = nil, nil
	for _, lock := range slices.Concat(message.GetLocks(), message.GetResolution().GetRelated(), message.GetResolution().GetSimilar()) {
		if lock.Evidence = nil; lock.GetRun() != nil {
			lock.Run.HeardTime = nil
		}
	}
	for _, source := range message.GetSources() {
		source.ReadTime, source.Error = nil, ""
	}
	return message
}
