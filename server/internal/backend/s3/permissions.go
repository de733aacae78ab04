package s3

import (
	"context"
	"errors"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/awscall"
)

// Permissions implements backend.Checker.
func (b *Bucket) Permissions() []backend.Permission {
	if b.isDirectoryBucket() {
		return b.sessionPermissions()
	}
	permissions := []backend.Permission{
		backend.Listing("s3:ListBucket", b),
		{Name: "s3:GetObject", For: backend.Watching, Try: b.tryGet},
		{Name: "s3:DeleteObject", For: backend.Releasing, Try: b.tryDelete},
		{Name: "s3:PutObject", For: backend.Holding, Try: b.tryPut},
	}
	if !b.onAWS {
		permissions = append(permissions, backend.Permission{Name: "conditional requests", For: backend.Releasing, Try: func(ctx context.Context) error {
			_, err := b.deletesConditionally(ctx)
			if errors.Is(err, errNoConditions) {
				// This is a finding, not a trial that could not be made.
				return errors.New(err.Error())
			}
			return err
		}})
	}
	return permissions
}

// tryGet needs a real lock: whoever may list is told that a key is missing.
func (b *Bucket) tryGet(ctx context.Context) error {
	locks, err := b.List(ctx)
	if err != nil {
		return err
	}
	for state := range locks {
		if _, err := b.get(ctx, state); !errors.Is(err, backend.ErrGone) {
			return awscall.Explain(err)
		}
	}
	return backend.ErrNothingToTry
}

func (b *Bucket) tryDelete(ctx context.Context) error {
	err := b.delete(ctx, aws.String(backend.ScratchName(b.prefix)), aws.String(wrongETag))
	if status := awscall.Status(err); status == http.StatusNotFound || status == http.StatusNotImplemented || conditionFailed(err) {
		return nil
	}
	return awscall.Explain(err)
}

func (b *Bucket) tryPut(ctx context.Context) error {
	key := aws.String(backend.ScratchName(b.prefix))
	etag, err := b.put(ctx, s3.PutObjectInput{Key: key, IfNoneMatch: aws.String("*")}, backend.Info{})
	if err == nil {
		b.removeScratch(ctx, key, etag)
	}
	return awscall.Explain(err)
}

// Grants implements awscall.Grantee. None reaches a state, but in a directory bucket.
func (b *Bucket) Grants() []awscall.Grant {
	if b.isDirectoryBucket() {
		return b.sessionGrants()
	}
	bucket := "arn:" + awscall.Partition(b.client.Load().Options().Region) + ":s3:::" + b.name
	locks := []string{bucket + "/*" + lockSuffix}
	if b.prefix != "" {
		// The prefix may be a whole key, with no slash after it.
		under, workspaces := awscall.Literal(b.prefix), awscall.Literal(b.workspaces)
		locks = []string{
			bucket + "/" + under + lockSuffix, bucket + "/" + under + "/*" + lockSuffix,
			bucket + "/" + workspaces + "*/" + under + lockSuffix, bucket + "/" + workspaces + "*/" + under + "/*" + lockSuffix,
		}
	}
	return []awscall.Grant{
		// Limited to a prefix, it would make S3 answer 403 for a state that is free.
		{Action: "s3:ListBucket", For: backend.Watching, Resources: []string{bucket}},
		{Action: "s3:GetObject", For: backend.Watching, Resources: locks},
		{Action: "s3:DeleteObject", For: backend.Releasing, Resources: locks},
		{Action: "s3:PutObject", For: backend.Holding, Resources: locks},
	}
}
