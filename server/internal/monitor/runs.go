package monitor

import (
	"slices"
	"time"

	pb "github.com/tfwho/tfwho/proto/tfwho/v1"
	"github.com/tfwho/tfwho/server/internal/api/paging"
	"github.com/tfwho/tfwho/server/internal/lockstate"
)

// Runs returns a page of the runs that have not ended.
func (k *Monitor) Runs(request *pb.ListRunsRequest) (*pb.ListRunsResponse, error) {
	page, err := paging.Of(request)
	if err != nil {
		return nil, err
	}
	runs, state := map[string]*pb.Run{}, k.Address(request.GetState())
	for _, s := range k.awakeStates() {
		if state == "" || state == s.address {
			s.look(func(l *lockstate.Tracker) {
				for _, run := range l.Runs(time.Now()) {
					runs[s.address+"\x00"+run.GetInfo().GetId()] = run
				}
			})
		}
	}
	response := &pb.ListRunsResponse{}
	response.Runs, response.NextPageToken = paging.TakeByKey(page, runs)
	return response, nil
}

// Recoveries returns a page of the unacknowledged recoveries.
func (k *Monitor) Recoveries(request *pb.ListRecoveriesRequest) (*pb.ListRecoveriesResponse, error) {
	page, err := paging.Of(request)
	if err != nil {
		return nil, err
	}
	recoveries, ref := map[string]*pb.Recovery{}, k.Address(request.GetRef())
	for _, s := range k.awakeStates() {
		s.look(func(l *lockstate.Tracker) {
			for _, recovery := range l.Recoveries() {
				if slices.Contains([]string{"", s.address, recovery.GetRun().GetInfo().GetState(), recovery.GetLock(), recovery.GetLockId()}, ref) {
					recoveries[s.address+"\x00"+recovery.GetRun().GetInfo().GetId()] = recovery
				}
			}
		})
	}
	response := &pb.ListRecoveriesResponse{}
	response.Recoveries, response.NextPageToken = paging.TakeByKey(page, recoveries)
	return response, nil
}
