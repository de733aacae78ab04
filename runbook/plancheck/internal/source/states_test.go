package source

import "testing"

func TestAStatesObjectIsFoundByItsAddressInAPlan(t *testing.T) {
	objects := readState([]byte(`{"version":4,"resources":[{"mode":"managed","type":"a","name":"b","instances":[
		{"index_key":"r\u0026d","attributes":{"name":{"type":"string","value":"current"}}},
		{"index_key":"r\u0026d","deposed":"1f","attributes":{"name":"deposed"}}]}]}`))
	if got := objects[`a.b["r&d"]`].At("name").Text; got != "current" {
		t.Errorf("got %q in %v", got, objects)
	}
}
