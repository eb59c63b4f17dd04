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

// A Submission is an Application as it is sent.
type Submission struct {
	ID       ids.Job         `pb:"1"`
	Name     string          `pb:"2"`
	Queue    string          `pb:"3"`
	Priority *pb.Only[int64] `pb:"4"`
	Launch   struct {
		Files           []Entry[string, File]   `pb:"1"`
		Tokens          []byte                  `pb:"2"`
		Env             []Entry[string, string] `pb:"4"`
		Command         string                  `pb:"5"`
		ACLs            []Entry[int, string]    `pb:"6"`
		RenewerSettings []byte                  `pb:"8,optional"`
	} `pb:"5"`
	CancelTokens bool              `pb:"6"`
	Attempts     int64             `pb:"8"`
	Size         Resource          `pb:"9"`
	Type         string            `pb:"10"`
	Tags         []string          `pb:"12"`
	NodeLabel    string            `pb:"16,optional"`
	Master       *ContainerRequest `pb:"17"`
}

// An Entry is a member of a map.
type Entry[K, V any] struct {
	Key   K `pb:"1"`
	Value V `pb:"2"`
}

// A File is a LocalFile as it is sent.
type File struct {
	URL struct {
		Scheme string `pb:"1"`
		Host   string `pb:"2,optional"`
		Port   int    `pb:"3"`
		Path   string `pb:"4"`
	} `pb:"1"`
	Size       int64     `pb:"2"`
	ModTime    time.Time `pb:"3"`
	Type       int       `pb:"4"`
	Visibility int       `pb:"5"`
}

// A ContainerRequest says where containers are wanted.
type ContainerRequest struct {
	Priority  pb.Only[int] `pb:"1"`
	Host      string       `pb:"2"`
	Size      Resource     `pb:"3"`
	Count     int          `pb:"4"`
	NodeLabel string       `pb:"6"`
}

func (a Application) submission() Submission {
	s := Submission{
		ID: a.ID, Name: a.Name, Queue: a.Queue, CancelTokens: a.CancelTokens, Attempts: a.Attempts,
		Size: a.Size, Type: applicationType, Tags: a.Tags, NodeLabel: a.NodeLabel,
	}
	const viewAccess, modifyAccess = 1, 2
	launch := &s.Launch
	launch.Tokens, launch.Command, launch.ACLs = a.Tokens, a.Command, []Entry[int, string]{{viewAccess, a.ViewACL}, {modifyAccess, a.ModifyACL}}
	for _, file := range a.Files {
		launch.Files = append(launch.Files, Entry[string, File]{file.Link, file.sent()})
	}
	for _, name := range slices.Sorted(maps.Keys(a.Env)) {
		launch.Env = append(launch.Env, Entry[string, string]{name, a.Env[name]})
	}
	if len(a.RenewerSettings) > 0 {
		launch.RenewerSettings = encodeConfiguration(a.RenewerSettings)
	}
	if a.Priority != nil {
		s.Priority = new(pb.Wrap(*a.Priority))
	}
	if a.MasterLabel != "" {
		s.Master = &ContainerRequest{Host: "*", Size: a.Size, Count: 1, NodeLabel: a.MasterLabel}
	}
	return s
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

func (f LocalFile) sent() File {
	const archiveType, fileType = 1, 2
	const userVisibility, applicationVisibility = 2, 3
	file := File{Size: f.Size, ModTime: f.ModTime, Type: fileType, Visibility: applicationVisibility}
	port, err := strconv.Atoi(f.URL.Port())
	if err != nil {
		port = -1 // a name service, or the scheme's default
	}
	file.URL.Scheme, file.URL.Host, file.URL.Port, file.URL.Path = f.URL.Scheme, f.URL.Hostname(), port, f.URL.Path
	if f.Archive {
		file.Type = archiveType
	}
	if f.Shared {
		file.Visibility = userVisibility
	}
	return file
}
