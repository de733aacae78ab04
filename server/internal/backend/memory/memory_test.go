package memory

import (
	"testing"

	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

func TestConformance(t *testing.T) {
	backendtest.Run(t, func(*testing.T) backendtest.Rig {
		b := &Backend{}
		return backendtest.Rig{
			Backend: b,
			State: func(name, workspace string) string {
				b.Create(Prefix + workspace + "/" + name)
				return Prefix + workspace + "/" + name
			},
			Outside: "s3://bucket/key",
			Lock:    func(state string, info backend.Info) { b.Put(state, info.Payload()) },
			Unlock:  b.Remove,
			Garble:  func(state string) { b.Put(state, []byte("{")) },
		}
	})
}
