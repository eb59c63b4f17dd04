package yarnrpc

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/howdah/howdah/runtime/internal/hadoop/ids"
	"github.com/howdah/howdah/runtime/internal/hadoop/pb"
	"github.com/howdah/howdah/serde/writable"
)

// An Application is all that YARN needs to start an ApplicationMaster.
type Application struct {
	ID          ids.Job
	Name, Queue string
	// Priority is nil for the queue's default.
	Priority *int64
	Tags     []string
	// NodeLabel says where containers run, and MasterLabel where the first does, if elsewhere.
	NodeLabel, MasterLabel string
	Attempts               int64
	Size                   Resource
	// Command is run by bash, and so are the values of Env, between double quotes.
	Command string
	Env     map[string]string
	Files   []LocalFile
	// Tokens is an encoded token file. CancelTokens has them cancelled when the job ends.
	Tokens       []byte
	CancelTokens bool
	// RenewerSettings, if there are any, take the place of the ResourceManager's own when it renews the tokens.
	RenewerSettings map[string]string
	// ViewACL and ModifyACL name the other users and groups that have each right.
	ViewACL, ModifyACL string
}

// A LocalFile is a file that the NodeManager fetches into a container's working folder.
type LocalFile struct {
	Link    string
	URL     *url.URL
	Size    int64
	ModTime time.Time
	Archive bool
	// Shared lets later jobs of the same user use the node's copy.
	Shared bool
}

func (a Application) encode() pb.Builder {
	var launch pb.Builder
	for _, file := range a.Files {
		launch = launch.Message(1, pb.Builder{}.String(1, file.Link).Message(2, file.encode()))
	}
	launch = launch.Bytes(2, a.Tokens)
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		launch = launch.Message(4, pb.Builder{}.String(1, name).String(2, a.Env[name]))
	}
	const viewAccess, modifyAccess = 1, 2
	launch = launch.String(5, a.Command).
		Message(6, pb.Builder{}.Int(1, viewAccess).String(2, a.ViewACL)).
		Message(6, pb.Builder{}.Int(1, modifyAccess).String(2, a.ModifyACL))
	if len(a.RenewerSettings) > 0 {
		launch = launch.Bytes(8, encodeConfiguration(a.RenewerSettings))
	}

	size := pb.Builder{}.Int(1, a.Size.MemoryMB).Int(2, a.Size.Cores)
	b := pb.Builder{}.Message(1, encodeApplicationID(a.ID)).String(2, a.Name).String(3, a.Queue).Message(5, launch).
		Bool(6, a.CancelTokens).Int(8, a.Attempts).Message(9, size).String(10, applicationType)
	if a.Priority != nil {
		b = b.Message(4, pb.Builder{}.Int(1, *a.Priority))
	}
	for _, tag := range a.Tags {
		b = b.String(12, tag)
	}
	if a.NodeLabel != "" {
		b = b.String(16, a.NodeLabel)
	}
	if a.MasterLabel != "" {
		b = b.Message(17, pb.Builder{}.Message(1, pb.Builder{}.Int(1, 0)).String(2, "*").Message(3, size).Int(4, 1).String(6, a.MasterLabel))
	}
	return b
}

// encodeConfiguration writes settings as Java's Configuration does when it is a Writable.
func encodeConfiguration(settings map[string]string) []byte {
	const noSources = "\xff\xff\xff\xff" // an array of length -1
	data := writable.AppendVLong(nil, int64(len(settings)))
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		data = append(writable.AppendText(writable.AppendText(data, key), settings[key]), noSources...)
	}
	return data
}

func (f LocalFile) encode() pb.Builder {
	const archiveType, fileType = 1, 2
	const userVisibility, applicationVisibility = 2, 3
	location := pb.Builder{}.String(1, f.URL.Scheme).String(4, f.URL.Path)
	if host := f.URL.Hostname(); host != "" {
		location = location.String(2, host)
	}
	port, err := strconv.ParseInt(f.URL.Port(), 10, 32)
	if err != nil {
		port = -1 // a name service, or the scheme's default
	}
	kind, visibility := int64(fileType), int64(applicationVisibility)
	if f.Archive {
		kind = archiveType
	}
	if f.Shared {
		visibility = userVisibility
	}
	return pb.Builder{}.Message(1, location.Int(3, port)).Int(2, f.Size).Int(3, f.ModTime.UnixMilli()).Int(4, kind).Int(5, visibility)
}
