package hdfsrpc

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	_ "github.com/colinmarc/hdfs/v2" // It registers code that was generated from Hadoop's declarations.
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
)

// agree checks that each field is Hadoop's, and that none is missing which Hadoop requires.
func agree(t *testing.T, ours reflect.Type, theirs protoreflect.MessageDescriptor) {
	sent, keepsRest := map[protoreflect.FieldNumber]bool{}, false
	for field := range ours.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("pb"), ",")
		if name == "rest" {
			keepsRest = true
			continue
		}
		number, _ := strconv.Atoi(name)
		declared, kind := theirs.Fields().ByNumber(protoreflect.FieldNumber(number)), field.Type
		sent[protoreflect.FieldNumber(number)] = option != "optional" && kind.Kind() != reflect.Pointer
		repeated := kind.Kind() == reflect.Slice && kind.Elem().Kind() != reflect.Uint8
		if repeated || kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		delimited := kind.Kind() == reflect.String || kind.Kind() == reflect.Slice || kind.Kind() == reflect.Struct
		switch {
		case declared == nil || declared.IsList() != repeated || (declared.Kind() == protoreflect.BoolKind) != (kind.Kind() == reflect.Bool),
			delimited != (declared.Kind() == protoreflect.StringKind || declared.Kind() == protoreflect.BytesKind || declared.Message() != nil):
			t.Errorf("%s.%s is not field %d of %s", ours, field.Name, number, theirs.Name())
		case kind.Kind() == reflect.Struct:
			agree(t, kind, declared.Message())
		}
	}
	for i := range theirs.RequiredNumbers().Len() {
		if number := theirs.RequiredNumbers().Get(i); !sent[number] && !keepsRest {
			t.Errorf("%s lacks field %d of %s", ours, number, theirs.Name())
		}
	}
}

func check[Request, Reply any](t *testing.T, method pb.Method[Request, Reply]) {
	name := "hadoop.hdfs." + strings.ToUpper(string(method[:1])) + string(method[1:])
	for suffix, ours := range map[string]reflect.Type{"RequestProto": reflect.TypeFor[Request](), "ResponseProto": reflect.TypeFor[Reply]()} {
		theirs, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(name + suffix))
		if err != nil {
			t.Fatal(name, err)
		}
		agree(t, ours, theirs.Descriptor())
	}
}

func TestMessagesAreHadoops(t *testing.T) {
	check(t, GetServerDefaults)
	check(t, GetFileInfo)
	check(t, GetListing)
	check(t, GetBlockLocations)
	check(t, Mkdirs)
	check(t, SetPermission)
	check(t, Rename)
	check(t, Delete)
	check(t, Create)
	check(t, AddBlock)
	check(t, Complete)
	check(t, GetReplicaVisibleLength)
	check(t, RenewLease)
	check(t, AbandonBlock)
	check(t, GetAdditionalDatanode)
	check(t, UpdateBlockForPipeline)
	check(t, UpdatePipeline)
	check(t, ReportBadBlocks)
	check(t, GetDataEncryptionKey)
	check(t, SetErasureCodingPolicy)
}

func TestTransfersAreHadoops(t *testing.T) {
	for name, ours := range map[protoreflect.FullName]reflect.Type{
		"OpReadBlock": reflect.TypeFor[ReadOp](), "OpWriteBlock": reflect.TypeFor[WriteOp](), "OpTransferBlock": reflect.TypeFor[CopyOp](),
		"BlockOpResponse": reflect.TypeFor[OpReply](), "PipelineAck": reflect.TypeFor[Ack](), "DataTransferEncryptorMessage": reflect.TypeFor[Handshake](),
	} {
		theirs, err := protoregistry.GlobalTypes.FindMessageByName("hadoop.hdfs." + name + "Proto")
		if err != nil {
			t.Fatal(name, err)
		}
		agree(t, ours, theirs.Descriptor())
	}
}
