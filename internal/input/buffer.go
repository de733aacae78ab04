package input

import (
	"fmt"
	"runtime/debug"
)

const (
	largestBlock = 1 << 20
	// releaseEvery is how many blocks are joined before their memory is given back.
	releaseEvery = 32
)

// Buffer gathers a stream up to a limit, in little more memory than that. A
// growing slice, or io.ReadAll, needs twice the limit to find that it was passed.
type Buffer struct {
	name        string
	limit, size int64
	blocks      [][]byte
}

// NewBuffer returns an empty buffer. Name is for its error.
func NewBuffer(name string, limit int64) *Buffer { return &Buffer{name: name, limit: limit} }

// Write never fails, as that would kill a program that writes here through a
// pipe. Past the limit it drops everything.
func (b *Buffer) Write(chunk []byte) (int, error) {
	if b.size += int64(len(chunk)); b.size > b.limit {
		b.blocks = nil
		return len(chunk), nil
	}
	for rest := chunk; len(rest) > 0; {
		last := len(b.blocks) - 1
		if last < 0 || len(b.blocks[last]) == cap(b.blocks[last]) {
			b.blocks, last = append(b.blocks, make([]byte, 0, min(b.size, largestBlock))), last+1
		}
		n := min(len(rest), cap(b.blocks[last])-len(b.blocks[last]))
		b.blocks[last], rest = append(b.blocks[last], rest[:n]...), rest[n:]
	}
	return len(chunk), nil
}

// Bytes returns all that was written, or an error that wraps ErrTooLarge.
func (b *Buffer) Bytes() ([]byte, error) {
	if b.size > b.limit {
		return nil, b.tooLarge()
	}
	if len(b.blocks) != 1 {
		whole := make([]byte, 0, b.size)
		for i := range b.blocks {
			whole, b.blocks[i] = append(whole, b.blocks[i]...), nil
			if (i+1)%releaseEvery == 0 {
				debug.FreeOSMemory()
			}
		}
		b.blocks = [][]byte{whole}
	}
	return b.blocks[0], nil
}

func (b *Buffer) tooLarge() error {
	return fmt.Errorf("%s is %w: the limit is %d MiB", b.name, ErrTooLarge, b.limit>>20)
}
