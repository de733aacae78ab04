package stateaddr

import "testing"

func TestAStoreThatOnlyRunsOnAWSIsNotAmazons(t *testing.T) {
	for endpoint, want := range map[string]bool{
		"":                                       true,
		"https://s3.amazonaws.com":               true,
		"https://S3.EU-WEST-1.amazonaws.com:443": true,
		"https://s3-fips.dualstack.us-gov-west-1.amazonaws.com":    true,
		"https://s3.cn-north-1.amazonaws.com.cn":                   true,
		"https://bucket.vpce-1a2b.s3.us-east-1.vpce.amazonaws.com": true,
		"https://dynamodb.eu-west-1.amazonaws.com":                 true,
		"https://111111111111.ddb.eu-west-1.amazonaws.com":         true,

		"https://minio.example.com":                             false,
		"http://internal-minio-123.us-east-1.elb.amazonaws.com": false,
		"http://s3-123.us-east-1.elb.amazonaws.com":             false,
		"http://s3-123.elb.us-east-1.amazonaws.com":             false,
		"http://ec2-192-0-2-1.compute-1.amazonaws.com:9000":     false,
	} {
		if got := IsAWS(endpoint); got != want {
			t.Errorf("%q: got %v", endpoint, got)
		}
	}
}

// Released clients report hashes of these spellings, so none may change.
func TestAStoreHasOneSpelling(t *testing.T) {
	for want, spellings := range map[Store][]Store{
		"aws": {
			S3Store("", "eu-west-1"), S3Store("s3.amazonaws.com", "US-EAST-1"), S3Store("https://s3-fips.dualstack.us-east-2.amazonaws.com/", "cn-north-1"),
			S3Store("https://bucket.vpce-1a2b.s3.us-east-1.vpce.amazonaws.com", ""),
		},
		"aws-us-gov": {S3Store("", "us-gov-west-1"), S3Store("https://s3.us-gov-east-1.amazonaws.com", "us-east-1")},
		"aws;eu-west-1/t": {
			DynamoDBStore("", "eu-west-1", "t"), DynamoDBStore("https://dynamodb.eu-west-1.api.aws", "us-east-1", "t"),
			DynamoDBStore("", "us-east-1", "arn:aws:dynamodb:eu-west-1:111111111111:table/t"),
		},
		"localhost:9000":    {S3Store("http://127.0.0.1:9000/", "a"), S3Store("HTTP://LocalHost:9000", "b"), S3Store("[0::1]:9000", "")},
		"minio.test:443/eu": {S3Store("https://u:secret@Minio.test./eu/", ""), S3Store("minio.test:443/eu", "")},
		"minio.test:80":     {S3Store("http://minio.test", ""), GCSStore("", "minio.test/any"), GCSStore("http://minio.test/storage/v1/", "other")},
		"google":            {GCSStore("", ""), GCSStore("https://storage-team.p.googleapis.com/storage/v1/", "")},
		"azure-public":      {AzureStore("a", "https://a.privatelink.blob.core.windows.net/"), AzureStore("a", "a.z12.blob.storage.azure.net")},
		"":                  {S3Store("https://minio.test?token=secret", ""), S3Store("s3://bucket", ""), S3Store("", ""), DynamoDBStore("a.test", "", "t")},
	} {
		for i, got := range spellings {
			if got != want {
				t.Errorf("spelling %d of %q is %q", i+1, want, got)
			}
		}
	}
	// printf aws | sha256sum
	if got := Store("aws").Fingerprint(); got != "7d1507284a5757cac6b62708" {
		t.Errorf("the hash has changed to %s", got)
	}
}
