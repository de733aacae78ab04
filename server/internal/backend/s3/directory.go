package s3

import (
	"strings"

	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/awscall"
)

// A directory bucket (S3 Express One Zone) differs in two ways that matter here:
// it lists only prefixes that end in a slash, and one permission, for a session
// on the whole bucket, stands for all the others.

const createSession = "s3express:CreateSession"

func (b *Bucket) isDirectoryBucket() bool { return strings.HasSuffix(b.name, "--x-s3") }

// listable returns a prefix that the bucket can list, and that takes in prefix.
func (b *Bucket) listable(prefix string) string {
	if !b.isDirectoryBucket() {
		return prefix
	}
	return prefix[:strings.LastIndexByte(prefix, '/')+1]
}

func (b *Bucket) sessionPermissions() []backend.Permission {
	return []backend.Permission{
		backend.Listing(createSession, b),
		{Name: createSession + " in ReadWrite mode", For: backend.Releasing, Try: b.tryPut},
	}
}

// sessionGrants reach the states too. A session cannot be limited to some keys.
func (b *Bucket) sessionGrants() []awscall.Grant {
	region := b.client.Load().Options().Region
	bucket := []string{"arn:" + awscall.Partition(region) + ":s3express:" + region + ":*:bucket/" + b.name}
	return []awscall.Grant{
		{Action: createSession, For: backend.Watching, Resources: bucket, If: awscall.Equals{Key: "s3express:SessionMode", Value: "ReadOnly"}},
		{Action: createSession, For: backend.Releasing, Resources: bucket},
	}
}
