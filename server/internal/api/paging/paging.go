// Package paging gives every list in the API the same page sizes and tokens.
package paging

import (
	"encoding/base64"
	"maps"
	"slices"
	"sort"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
)

const (
	defaultSize = 100
	maxSize     = 1000
)

// Request is any message that asks for a page.
type Request interface {
	GetPageSize() int32
	GetPageToken() string
}

// Page is the part of a list that was asked for.
type Page struct {
	Size int
	// After is the key of the last item of the page before, or empty.
	After string
}

// Of reads a request's page size and token.
func Of(request Request) (Page, error) {
	after, err := base64.RawURLEncoding.DecodeString(request.GetPageToken())
	if err != nil {
		return Page{}, BadToken()
	}
	size := int(request.GetPageSize())
	if size <= 0 {
		size = defaultSize
	}
	return Page{Size: min(size, maxSize), After: string(after)}, nil
}

// Token returns the token of the page that follows the item with this key.
func Token(key string) string { return base64.RawURLEncoding.EncodeToString([]byte(key)) }

// BadToken is the error for a token that no page gave.
func BadToken() error {
	return fault.New(pb.ErrorReason_ERROR_REASON_BAD_INPUT,
		"the page token is not one that this list gave\n\nPass nextPageToken unchanged, or leave it out to start again.")
}

// Take returns the page's part of sorted, whose keys ascend, and the next page's token.
func Take[T any](page Page, sorted []T, key func(T) string) (items []T, next string) {
	items = sorted[sort.Search(len(sorted), func(i int) bool { return key(sorted[i]) > page.After }):]
	if len(items) <= page.Size {
		return items, ""
	}
	return items[:page.Size], Token(key(items[page.Size-1]))
}

// TakeByKey is Take for the values of a map, in the order of its keys.
func TakeByKey[T any](page Page, byKey map[string]T) (items []T, next string) {
	keys, next := Take(page, slices.Sorted(maps.Keys(byKey)), func(key string) string { return key })
	for _, key := range keys {
		items = append(items, byKey[key])
	}
	return items, next
}
