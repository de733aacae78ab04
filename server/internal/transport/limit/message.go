package limit

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

// wire is the part of grpc-go's transport stream that reads. Its RecvMsg takes
// in a whole message before anyone can see the size, under one limit for every
// method and caller, so messages are read here instead.
type wire interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
}

// reader reads the messages of one call, each only if its stated size is allowed.
type reader struct {
	wire    wire
	room    room
	largest int64
	// header is a byte that says whether the message is compressed, then its size.
	header [5]byte
}

// read fills message, which keeps its room until leave is called. After the last, it returns io.EOF.
func (r *reader) read(ctx context.Context, message proto.Message) (leave func(), err error) {
	if err := r.wire.ReadMessageHeader(r.header[:]); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(r.header[1:]))
	switch {
	case r.header[0] != 0:
		return nil, fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT, "the request is compressed\n\nNothing was done. Send it without compression.")
	case size > r.largest:
		return nil, tooLarge(r.largest)
	case size <= smallSize:
		data, err := r.wire.Read(int(size))
		return func() {}, decode(data, err, message)
	}
	if leave, err = r.room.take(ctx, size); err != nil {
		return nil, err
	}
	data, err := r.readInTime(size)
	if err := decode(data, err, message); err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// readInTime keeps a sender that stalls from holding room for good. The read
// that it leaves behind returns when the call ends.
func (r *reader) readInTime(size int64) (mem.BufferSlice, error) {
	var data mem.BufferSlice
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = r.wire.Read(int(size))
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-time.After(patience):
		return nil, status.Errorf(codes.DeadlineExceeded, "the request did not arrive within %v\n\nNothing was done. Send it again.", patience)
	}
}

// decode takes the result of a read.
func decode(data mem.BufferSlice, err error, message proto.Message) error {
	if errors.Is(err, io.EOF) {
		// To a handler, io.EOF is a stream that ended well.
		return io.ErrUnexpectedEOF
	}
	if err != nil {
		return err
	}
	whole := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer whole.Free()
	data.Free()
	if proto.Unmarshal(whole.ReadOnlyData(), message) != nil {
		return fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT, "the request cannot be read as a %s\n\nNothing was done. Encode it from the .proto files, with text in UTF-8.", proto.MessageName(message))
	}
	return nil
}
