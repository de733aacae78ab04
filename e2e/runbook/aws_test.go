package runbook_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/tfwho/tfwho/internal/testing/rig"
)

const awsCode = `
provider "aws" {
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  endpoints {
    iam = %[1]q
    s3  = %[1]q
    sts = %[1]q
  }
}
resource "aws_iam_group" "readers" {
  name = "readers"
}
resource "aws_iam_role" "deploy" {
  name                 = "deploy"
  max_session_duration = 3600
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}
resource "aws_s3_bucket_object" "motd" {
  bucket = %[2]q
  key    = "motd"
}
`

// byHand calls moto's IAM, as someone in the console would.
func byHand(t *testing.T, moto rig.S3, call url.Values) {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, moto.URL, strings.NewReader(call.Encode()))
	rig.Must(t, err)
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/iam/aws4_request, SignedHeaders=host, Signature=0")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	answer, err := rig.Client.Do(request)
	rig.Must(t, err)
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		t.Fatalf("%v: %s", call, answer.Status)
	}
}

// The providers that need no server never refuse a duplicate, drift in place or
// import. This one is slow to start, so the fixes that need it share their runs.
func TestFixesThatNeedARealProvider(t *testing.T) {
	t.Parallel()
	engine := rig.Program(t, "terraform")
	rig.NeedAWSProvider(t)
	moto := rig.Moto(t)
	f := folder{rig.NewWorkdir(t, engine), t}
	f.Write(t, "main.tf", fmt.Sprintf(awsCode, moto.URL, rig.Bucket))
	f.run("init")

	// already-exists: adopt the object with the block that the match fills in.
	byHand(t, moto, url.Values{"Action": {"CreateGroup"}, "GroupName": {"readers"}})
	exists := f.fail("already-exists partial-apply", "apply", "-auto-approve")
	f.Write(t, "adopt.tf", codeIn(t, exists.GetFix(), "THE_ID", "readers"))

	// type-change: try a moved block. moved-type-unsupported: forget and import instead.
	f.edit("main.tf", "aws_s3_bucket_object", "aws_s3_object")
	f.move("aws_s3_bucket_object.motd", "aws_s3_object.motd")
	refused := f.fail("moved-type-unsupported", "plan")
	f.Write(t, "moved.tf", codeIn(t, refused.GetFix(), "OLD_TYPE", "aws_s3_bucket_object", "NEW_TYPE", "aws_s3_object", "NAME", "motd", "THE_ID", rig.Bucket+"/motd"))

	// drift-reverted: put the value in the code.
	byHand(t, moto, url.Values{"Action": {"UpdateRole"}, "RoleName": {"deploy"}, "MaxSessionDuration": {"7200"}})
	f.wantPlan("7200 -> 3600", "2 to import, 0 to add", noDestroy)
	f.edit("main.tf", "3600", "7200")

	if applied := f.run("apply", "-auto-approve", "-no-color"); strings.Contains(applied, "aws_iam_role.deploy: Modifying") {
		t.Errorf("the change by hand was undone:\n%s", applied)
	}
	f.wantPlan(noChanges)
	if _, kept := moto.Get(t, "motd"); !kept {
		t.Error("the object whose type changed was deleted")
	}
}
