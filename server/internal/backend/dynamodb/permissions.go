package dynamodb

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/tfwho/tfwho/server/internal/backend"
	"github.com/tfwho/tfwho/server/internal/backend/awscall"
)

// Permissions implements backend.Checker. Nothing is written: each write has
// a condition that fails, which is looked at only after the permission.
func (t *Table) Permissions() []backend.Permission {
	scratch, exists := backend.ScratchName(""), aws.String("attribute_exists(LockID)")
	allowed := func(err error) error {
		if conditionFailed(err) {
			return nil
		}
		return t.explain(err)
	}
	return []backend.Permission{
		backend.Listing("dynamodb:Scan", t),
		{Name: "dynamodb:GetItem", For: backend.Watching, Try: func(ctx context.Context) error {
			if _, err := t.get(ctx, scratch); !errors.Is(err, backend.ErrGone) {
				return err
			}
			return nil
		}},
		{Name: "dynamodb:DeleteItem", For: backend.Releasing, Try: func(ctx context.Context) error {
			_, err := t.client.DeleteItem(ctx, &dynamodb.DeleteItemInput{TableName: &t.at.Table, Key: keyOf(scratch), ConditionExpression: exists})
			return allowed(err)
		}},
		{Name: "dynamodb:PutItem", For: backend.Holding, Try: func(ctx context.Context) error {
			_, err := t.client.PutItem(ctx, &dynamodb.PutItemInput{TableName: &t.at.Table, Item: keyOf(scratch), ConditionExpression: exists})
			return allowed(err)
		}},
	}
}

// Grants implements awscall.Grantee.
func (t *Table) Grants() (grants []awscall.Grant) {
	for _, permission := range t.Permissions() {
		grants = append(grants, awscall.Grant{Action: permission.Name, For: permission.For, Resources: []string{t.ARN()}})
	}
	return grants
}
