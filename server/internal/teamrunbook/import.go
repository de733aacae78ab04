package teamrunbook

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/runbook"
)

// Import adds or updates every entry of a Markdown runbook, or none. An entry
// is the same as a kept one if it has its ID or, having no ID, its message.
func (l *Book) Import(by Editor, markdown string, validateOnly bool) (*pb.ImportEntriesResponse, error) {
	document, err := runbook.ReadMarkdown(markdown)
	if err != nil {
		return nil, badInput("nothing was imported\n\n%v", err)
	}
	entries, skipped := document.Entries, document.Skipped
	if len(entries) == 0 {
		return nil, badInput("nothing was imported: there is no entry in it\n\n%s", strings.Join(append(skipped[:min(len(skipped), 10)],
			`Give each entry a "##" heading with bullets such as "- **The fix:** …", or a row in a table with the columns "What you see", "Which two disagree" and "Usual fix".`), "\n"))
	}
	l.editing.Lock()
	defer l.editing.Unlock()
	s := l.shelf.Load()
	if err := s.identify(entries); err != nil {
		return nil, err
	}
	response := &pb.ImportEntriesResponse{Skipped: skipped}
	var changes []*pb.EntryRevision
	for _, entry := range entries {
		switch kept := s.book.Entry(entry.Id); {
		case kept == nil:
			response.Created = append(response.Created, entry.Id)
		case sameContent(entry, kept):
			response.Unchanged = append(response.Unchanged, entry.Id)
			continue
		default:
			response.Updated = append(response.Updated, entry.Id)
		}
		changes = append(changes, &pb.EntryRevision{Entry: entry})
	}
	if validateOnly || len(changes) == 0 {
		return response, nil
	}
	detail := fmt.Sprintf("Imported a runbook: %d added, %d changed.", len(response.Created), len(response.Updated))
	if err := l.commit(by, detail, changes...); err != nil {
		return nil, err
	}
	return response, nil
}

// identify gives an ID to each entry that has none. One that is already kept
// also keeps what its file has no place for, such as patterns added since.
func (s *shelf) identify(entries []*pb.Entry) error {
	claimed := map[string]bool{}
	for _, entry := range entries {
		claimed[entry.Id] = true
	}
	byMessage := s.byMessage()
	for i, entry := range entries {
		if entry.Id != "" {
			continue
		}
		kept := byMessage[messageKey(entry)]
		if kept == nil || claimed[kept.GetId()] {
			entry.Id = newID(entry.Message, func(id string) bool { return claimed[id] || s.book.Entry(id) != nil })
			claimed[entry.Id] = true
			continue
		}
		merged := proto.CloneOf(kept)
		// A remark belongs to the pair that it was written with.
		merged.PairRemark = ""
		entry.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
			merged.ProtoReflect().Set(field, value)
			return true
		})
		var err error
		if entries[i], err = runbook.Normalize(merged); err != nil {
			return badInput("nothing was imported\n\nThe entry %q cannot be updated: %v", kept.GetId(), err)
		}
	}
	return nil
}
