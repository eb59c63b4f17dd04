package pb

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/apipb"
)

func TestAgreesWithGeneratedCode(t *testing.T) {
	want := &apipb.Api{Name: "é", Syntax: -3, Methods: []*apipb.Method{{Name: "a", RequestStreaming: true}, {Name: "b"}}}
	built := Builder{}.String(1, "é").Message(2, Builder{}.String(1, "a").Bool(3, true)).Message(2, Builder{}.String(1, "b")).Int(7, -3)
	if got := new(apipb.Api); proto.Unmarshal(built, got) != nil || !proto.Equal(got, want) {
		t.Errorf("built %v", got)
	}
	data, err := proto.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	m := Parse(data)
	if methods := m.Messages(2); m.String(1) != "é" || m.Int(7) != -3 || len(methods) != 2 || !methods[0].Bool(3) || m.Has(4) || m.Err() != nil {
		t.Errorf("misread %x: %v", data, m.Err())
	}
}

func TestFields(t *testing.T) {
	data := AppendDelimited(nil, Builder{}.Sint(1, -33).Float(2, 0.5).String(3, "x").String(3, "").Uint(4, 1).Uint(4, 0))
	m, rest := CutDelimited(append(data, 9))
	if m.Sint(1) != -33 || m.Float(2) != 0.5 || !slices.Equal(m.Strings(3), []string{"x", ""}) || !m.Has(4) || m.Uint(4) != 0 ||
		m.Message(5).Int(1) != 0 || m.Err() != nil || len(rest) != 1 {
		t.Errorf("misread %x: %v", data, m.Err())
	}
}

func TestDamageReachesTheOuterMessage(t *testing.T) {
	for name, inner := range map[string]Builder{"cut short": {0x08}, "wrong type": Builder{}.String(1, "x")} {
		m := Parse(Builder{}.Message(1, inner))
		if n := m.Message(1).Int(1); n != 0 || m.Err() == nil {
			t.Errorf("%s: read %d, %v", name, n, m.Err())
		}
	}
	if m, _ := CutDelimited([]byte{5, 1}); m.Err() == nil {
		t.Error("a message longer than its data was accepted")
	}
}
