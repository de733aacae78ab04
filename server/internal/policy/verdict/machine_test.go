package verdict

import (
	"strings"
	"testing"
)

func TestCommonHosts(t *testing.T) {
	for want, hosts := range map[bool]string{
		true:  "localhost localhost.localdomain docker-desktop MacBook-Pro.local MacBook-Air-2.local Mac.lan ip-10-0-0-5 ip-172-31-4-9.ec2.internal 192.168.1.4 ubuntu raspberrypi",
		false: "x1 Anas-MacBook-Pro.local macallan ubuntu-ana ip-ops build-7.example.com",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if isCommonHost(host) != want {
				t.Errorf("%s: got %t", host, !want)
			}
		}
	}
}
