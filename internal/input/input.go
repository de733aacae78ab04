// Package input reads the files and streams that people hand over: up to a
// limit, and however their editor or shell encoded them.
package input

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is wrapped by the error for input that is over its limit.
var ErrTooLarge = errors.New("too large")

// Read reads all of source, unless it has more than limit bytes. Name is for the error.
func Read(name string, source io.Reader, limit int64) ([]byte, error) {
	buffer := NewBuffer(name, limit)
	if file, isFile := source.(*os.File); isFile {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > limit {
				return nil, buffer.tooLarge()
			}
			buffer.blocks = [][]byte{make([]byte, 0, info.Size())}
		}
	}
	if _, err := io.Copy(buffer, io.LimitReader(source, limit+1)); err != nil {
		return nil, err
	}
	return buffer.Bytes()
}

// OpenRegular opens a file, but not a pipe: reading one could hang, or take
// bytes that are meant for the engine.
func OpenRegular(path string) (*os.File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.Open(path)
}

// ReadRegular is Read for a file that OpenRegular opens.
func ReadRegular(path string, limit int64) ([]byte, error) {
	file, err := OpenRegular(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(path, file, limit)
}

// UTF8 returns text without its byte order mark, converted if that says UTF-16,
// as it does after PowerShell's ">".
func UTF8(text []byte) []byte {
	// It cannot fail: the decoder replaces what is invalid.
	converted, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return converted
}
