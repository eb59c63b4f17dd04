package pb

import (
	"reflect"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/apipb"
)

type method struct {
	Name      string `pb:"1"`
	Streaming bool   `pb:"3"`
}

func TestAgreesWithGeneratedCode(t *testing.T) {
	var api struct {
		Name    string   `pb:"1"`
		Methods []method `pb:"2"`
		Syntax  int32    `pb:"7"`
		Rest    []byte   `pb:"rest"`
	}
	want := &apipb.Api{Name: "é", Version: "undeclared", Syntax: -3, Methods: []*apipb.Method{{Name: "a", RequestStreaming: true}, {Name: "b"}}}
	data, err := proto.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	if err := Unmarshal(data, &api); err != nil || api.Name != "é" || api.Syntax != -3 || !reflect.DeepEqual(api.Methods, []method{{"a", true}, {"b", false}}) {
		t.Errorf("read %+v, %v", api, err)
	}
	if got := new(apipb.Api); proto.Unmarshal(Marshal(api), got) != nil || !proto.Equal(got, want) {
		t.Errorf("passed on %v", got)
	}
}

type everything struct {
	Signed   int32      `pb:"1,zigzag"`
	Float    float32    `pb:"2"`
	Digits   string     `pb:"3,decimal"`
	Time     time.Time  `pb:"4"`
	Optional []byte     `pb:"5,optional"`
	Inner    *Only[int] `pb:"6"`
	List     []uint64   `pb:"7"`
}

func TestFields(t *testing.T) {
	for encoded, message := range map[string]everything{
		"\x08\x00\x15\x00\x00\x00\x00\x18\x00\x20\x00": {Digits: "0"},
		"\x08\x41\x15\x00\x00\x00\x3f\x18\x0c\x20\x05\x2a\x00\x32\x02\x08\x00\x38\x01\x38\x00": {
			-33, 0.5, "12", time.UnixMilli(5), []byte{}, &Only[int]{}, []uint64{1, 0},
		},
	} {
		if got := Marshal(message); string(got) != encoded {
			t.Errorf("%+v is %x, want %x", message, got, encoded)
		}
		var got everything
		if rest, err := CutInto(append(Delimit([]byte(encoded)), 9), &got); err != nil || len(rest) != 1 || !reflect.DeepEqual(got, message) {
			t.Errorf("%x is %+v, %v", encoded, got, err)
		}
	}
}

func TestDamage(t *testing.T) {
	for name, data := range map[string]string{
		"inner message cut short": "\x03\x32\x01\x08", "wrong type": "\x04\x32\x02\x0a\x00", "longer than its data": "\x05\x01", "field 0": "\x02\x00\x00",
	} {
		if _, err := CutInto([]byte(data), new(everything)); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(Marshal(everything{Inner: &Only[int]{1}, List: []uint64{2}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second everything
		if Unmarshal(data, &first) != nil {
			return
		}
		if err := Unmarshal(Marshal(first), &second); err != nil || string(Marshal(first)) != string(Marshal(second)) {
			t.Errorf("%+v came back as %+v, %v", first, second, err)
		}
	})
}
