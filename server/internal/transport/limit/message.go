package limit

import (
	"context"
	"io"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// lazyCodec leaves a request undecoded, as its message's unknown fields, for
// Decode. Decoding can take many times the request's size, and a codec is not
// told the caller or the method, so it cannot apply their limits.
type lazyCodec struct{ encoding.CodecV2 }

func (lazyCodec) Unmarshal(data mem.BufferSlice, message any) error {
	message.(proto.Message).ProtoReflect().SetUnknown(data.Materialize())
	return nil
}

// noGzip stands in for the decompressor that the cloud SDKs register, with which
// a few bytes on the wire would fill bulkMessageSize. Decode refuses the request.
type noGzip struct{}

func (noGzip) Type() string                 { return "gzip" }
func (noGzip) Do(io.Reader) ([]byte, error) { return nil, nil }

// Decode finishes reading a request that gRPC has received for the call in ctx.
// Unless it fails, the request counts against the daemon's memory until leave is called.
func Decode(ctx context.Context, request proto.Message) (leave func(), err error) {
	c := callOf(ctx)
	c.stopWaiting()
	encoded := request.ProtoReflect().GetUnknown()
	leave = func() {}
	switch size := int64(len(encoded)); {
	case c.compressed:
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT, "the request is compressed\n\nNothing was done. Send it without compression.")
	case size > c.largest:
		return nil, tooLarge(c.largest)
	case size > smallSize:
		if leave, err = c.limits.awaitRoom(ctx, size); err != nil {
			return nil, err
		}
	}
	if proto.Unmarshal(encoded, request) != nil {
		leave()
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT,
			"the request cannot be read as a %s\n\nNothing was done. Encode it from the .proto files, with text in UTF-8.", proto.MessageName(request))
	}
	return leave, nil
}

// awaitRoom takes room for a request that has arrived, and so uses memory while it waits.
func (c *Calls) awaitRoom(ctx context.Context, size int64) (leave func(), err error) {
	// Larger ones are bounded by bulkAtOnce.
	if size <= usualSize {
		if !c.queue.TryAcquire(size) {
			return nil, fault.New(pb.ErrorReason_ERROR_REASON_TOO_MANY,
				"too many calls: %d MiB of large requests are waiting\n\nWait a moment, then try again.", queueSize>>20)
		}
		defer c.queue.Release(size)
	}
	return c.room.take(ctx, size)
}

// Pace must come before each RecvMsg on a stream, and Decode after it. It slows
// a flood down instead of cutting it off, since a run's last message may be the
// one that matters.
func Pace(ctx context.Context) error {
	c := callOf(ctx)
	if !c.pace.Allow() {
		if err := c.pace.Wait(ctx); err != nil {
			return err
		}
	}
	if c.anonymous {
		c.startWaiting()
	}
	return nil
}
