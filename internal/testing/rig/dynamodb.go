package rig

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Table is a DynamoDB lock table in moto.
type Table struct {
	Name   string
	server S3
}

// Table creates a lock table. The server must be Moto.
func (s S3) Table(t T, name string) Table {
	t.Helper()
	table := Table{Name: name, server: s}
	table.call(t, "CreateTable", `"BillingMode":"PAY_PER_REQUEST","KeySchema":[{"AttributeName":"LockID","KeyType":"HASH"}],`+
		`"AttributeDefinitions":[{"AttributeName":"LockID","AttributeType":"S"}]`)
	return table
}

// Backend returns a terraform block that keeps state at key and locks it in
// the table, and with lockFile, in the bucket too.
func (d Table) Backend(key string, lockFile bool) string {
	return strings.Replace(d.server.Backend(key), "use_lockfile = true", fmt.Sprintf("use_lockfile = %t\n    dynamodb_table = %q", lockFile, d.Name), 1)
}

// Put writes an item with one attribute besides its key.
func (d Table) Put(t T, lockID, attribute, value string) {
	t.Helper()
	d.call(t, "PutItem", fmt.Sprintf(`"Item":{"LockID":%s,%q:%s}`, stringValue(lockID), attribute, stringValue(value)))
}

// Has reports whether an item is there.
func (d Table) Has(t T, lockID string) bool {
	t.Helper()
	return bytes.Contains(d.call(t, "GetItem", fmt.Sprintf(`"Key":{"LockID":%s}`, stringValue(lockID))), []byte(`"Item"`))
}

// Delete removes an item, as a careless person would.
func (d Table) Delete(t T, lockID string) {
	t.Helper()
	d.call(t, "DeleteItem", fmt.Sprintf(`"Key":{"LockID":%s}`, stringValue(lockID)))
}

func stringValue(text string) []byte {
	value, _ := json.Marshal(struct{ S string }{text}) // A string always encodes.
	return value
}

func (d Table) call(t T, operation, members string) []byte {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, d.server.URL, strings.NewReader(fmt.Sprintf(`{"TableName":%q,%s}`, d.Name, members)))
	Must(t, err)
	request.Header.Set("Content-Type", "application/x-amz-json-1.0")
	request.Header.Set("X-Amz-Target", "DynamoDB_20120810."+operation)
	// Moto checks no signature, but finds the service and region in it.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/dynamodb/aws4_request, SignedHeaders=host, Signature=0")
	response, err := Client.Do(request)
	Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %d %s", operation, response.StatusCode, body)
	}
	return body
}
