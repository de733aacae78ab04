package api

import (
	"context"
	"math"
	"strconv"

	"google.golang.org/grpc"

	"github.com/tfwho/tfwho/internal/fault"
	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/api/paging"
	"github.com/tfwho/tfwho/server/internal/auth"
	"github.com/tfwho/tfwho/store"
)

// maxScan bounds the work for one page, however rare the events that it wants.
const maxScan = 20_000

// History returns the history service.
func History(db *store.Store) Service {
	return Service{
		Register: func(server grpc.ServiceRegistrar) { pb.RegisterHistoryServiceServer(server, historyService{store: db}) },
		Routes:   pb.RegisterHistoryServiceHandler,
		Rights:   map[string]auth.Right{pb.HistoryService_ListEvents_FullMethodName: auth.ReadHistory},
	}
}

type historyService struct {
	pb.UnimplementedHistoryServiceServer
	store *store.Store
}

func (s historyService) ListEvents(_ context.Context, request *pb.ListEventsRequest) (*pb.ListEventsResponse, error) {
	page, err := paging.Of(request)
	if err != nil {
		return nil, err
	}
	before := uint64(math.MaxUint64)
	if page.After != "" {
		if before, err = strconv.ParseUint(page.After, 10, 64); err != nil {
			return nil, paging.BadToken()
		}
	}
	response := &pb.ListEventsResponse{}
	err = s.store.View(func(tx *store.Tx) error {
		filter, err := filterOf(request).narrowed(tx)
		if err != nil {
			return err
		}
		after, until, err := filter.span(tx)
		if err != nil {
			return err
		}
		scanned := 0
		for event, err := range filter.candidates(tx, min(before, until)) {
			if err != nil || event.GetSequence() <= after {
				return err
			}
			wanted := filter.passes(event)
			if scanned++; scanned > maxScan || wanted && len(response.Events) == page.Size {
				response.NextPageToken = paging.Token(strconv.FormatUint(event.GetSequence()+1, 10))
				break
			}
			if wanted {
				response.Events = append(response.Events, event)
			}
		}
		return nil
	})
	return response, fault.Store(err)
}
