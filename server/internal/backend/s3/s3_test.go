package s3

import (
	"fmt"
	"path"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/tfwho/tfwho/internal/stateaddr"
	"github.com/tfwho/tfwho/internal/testing/rig"
	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/backendtest"
)

func TestConformanceInProcess(t *testing.T) { conform(t, rig.MemoryS3(t)) }

func TestConformanceWhereDeleteIgnoresIfMatch(t *testing.T) { conform(t, rig.LaxS3(t)) }

func TestConformanceOnMoto(t *testing.T) { conform(t, rig.Moto(t)) }

func conform(t *testing.T, server rig.S3) {
	t.Parallel()
	corners := 0
	backendtest.Run(t, func(t *testing.T) backendtest.Rig {
		corners++
		prefix := fmt.Sprintf("team%d", corners)
		wire := backendtest.NewHTTPWire(t, server.URL, nil)
		return backendtest.Rig{
			Backend: New(settingsFor(wire.URL), Location{Bucket: rig.Bucket, Prefix: prefix}),
			State: func(name, workspace string) string {
				key := path.Join(prefix, name+" é+.tfstate")
				if workspace != "default" {
					key = path.Join("env:", workspace, key)
				}
				server.Put(t, key, []byte(backendtest.Contents))
				return stateaddr.S3(rig.Bucket, key)
			},
			Outside: stateaddr.S3(rig.Bucket, prefix+"0/app.tfstate"),
			Lock:    func(state string, info backend.Info) { server.Put(t, *lockKey(state), info.Payload()) },
			Unlock:  func(state string) { server.Delete(t, *lockKey(state)) },
			Garble:  func(state string) { server.Put(t, *lockKey(state), []byte("<html>")) },
			Crowd: func() {
				for i := range 1001 {
					server.Put(t, fmt.Sprintf("%s/m%04d.tfstate", prefix, i), []byte(backendtest.Contents))
				}
			},
			Wire: wire,
		}
	})
}

func settingsFor(endpoint string) aws.Config {
	return aws.Config{Region: "us-east-1", BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")}
}
