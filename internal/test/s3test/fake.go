package s3test

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A fake is one bucket in memory. Like some real stores, it refuses checksums that trail a body. It
// checks whose key a request names, but not its signature.
type fake struct {
	mutex   sync.Mutex
	objects map[string]object
	uploads map[string]*upload
}

type object struct {
	content []byte
	etag    string
	header  http.Header
	written time.Time
}

type upload struct {
	key    string
	header http.Header
	parts  map[int][]byte
}

const (
	pageSize     = 1000
	leastPartMiB = 5
)

func etagOf(content []byte) string { return fmt.Sprintf(`"%x"`, md5.Sum(content)) }

// Refuse answers as S3 does when it fails.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>made up</Message></Error>", code)
}

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	bucket, key, _ := strings.Cut(r.URL.Path[1:], "/")
	query := r.URL.Query()
	body, err := io.ReadAll(r.Body)
	sum := md5.Sum(body)
	f.mutex.Lock()
	found, exists := f.objects[key]
	if r.Method != http.MethodGet && r.Method != http.MethodHead || key == "" || query.Has("uploadId") {
		defer f.mutex.Unlock()
	} else { // A slow reader must not hold up the rest.
		f.mutex.Unlock()
	}
	switch given := r.Header.Get("Content-Md5"); {
	case !strings.Contains(r.Header.Get("Authorization"), "Credential="+AccessKey+"/"):
		Refuse(w, http.StatusForbidden, "InvalidAccessKeyId")
	case bucket != Bucket:
		Refuse(w, http.StatusNotFound, "NoSuchBucket")
	case r.Header.Get("X-Amz-Trailer") != "" || strings.HasPrefix(r.Header.Get("X-Amz-Content-Sha256"), "STREAMING"):
		Refuse(w, http.StatusNotImplemented, "NotImplemented")
	case err != nil || given != "" && given != base64.StdEncoding.EncodeToString(sum[:]):
		Refuse(w, http.StatusBadRequest, "BadDigest")
	case query.Has("uploadId"):
		f.serveUpload(w, r, key, body)
	case query.Has("uploads") && r.Method == http.MethodPost:
		id := rand.Text()
		f.uploads[id] = &upload{key, r.Header, map[int][]byte{}}
		fmt.Fprintf(w, "<InitiateMultipartUploadResult><UploadId>%s</UploadId></InitiateMultipartUploadResult>", id)
	case query.Has("uploads"):
		f.listUploads(w, query.Get("prefix"))
	case query.Has("delete"):
		f.deleteMany(w, body)
	case key == "":
		f.list(w, query)
	case r.Method == http.MethodPut:
		f.put(w, r, key, body)
	case r.Method == http.MethodDelete:
		delete(f.objects, key)
		w.WriteHeader(http.StatusNoContent)
	case !exists:
		Refuse(w, http.StatusNotFound, "NoSuchKey")
	case len(found.content) == 0 && r.Header.Get("Range") != "":
		Refuse(w, http.StatusRequestedRangeNotSatisfiable, "InvalidRange")
	default:
		for name, values := range found.header {
			if strings.HasPrefix(name, "X-Amz-Meta-") {
				w.Header()[name] = values
			}
		}
		w.Header().Set("ETag", found.etag)
		http.ServeContent(w, r, "", found.written, bytes.NewReader(found.content))
	}
}

func (f *fake) put(w http.ResponseWriter, r *http.Request, key string, body []byte) {
	old, exists := f.objects[key]
	if version := r.Header.Get("If-Match"); exists && r.Header.Get("If-None-Match") == "*" || version != "" && version != old.etag {
		Refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
		return
	}
	source, _ := url.PathUnescape(r.Header.Get("X-Amz-Copy-Source"))
	if source == "" {
		f.objects[key] = object{body, etagOf(body), r.Header, time.Now()}
		w.Header().Set("ETag", etagOf(body))
	} else if origin, exists := f.objects[strings.TrimPrefix(source, Bucket+"/")]; !exists {
		Refuse(w, http.StatusNotFound, "NoSuchKey")
	} else {
		f.objects[key] = origin
		fmt.Fprintf(w, "<CopyObjectResult><ETag>%s</ETag></CopyObjectResult>", origin.etag)
	}
}

func (f *fake) deleteMany(w http.ResponseWriter, body []byte) {
	var request struct {
		Keys []string `xml:"Object>Key"`
	}
	if xml.Unmarshal(body, &request) != nil || len(request.Keys) > pageSize {
		Refuse(w, http.StatusBadRequest, "MalformedXML")
		return
	}
	for _, key := range request.Keys {
		delete(f.objects, key)
	}
	fmt.Fprint(w, "<DeleteResult/>")
}

func (f *fake) list(w http.ResponseWriter, query url.Values) {
	prefix, after := query.Get("prefix"), cmp.Or(query.Get("continuation-token"), query.Get("start-after"))
	room, _ := strconv.Atoi(cmp.Or(query.Get("max-keys"), strconv.Itoa(pageSize)))
	fmt.Fprint(w, "<ListBucketResult><EncodingType>url</EncodingType>")
	defer fmt.Fprint(w, "</ListBucketResult>")
	for _, key := range slices.Sorted(maps.Keys(f.objects)) {
		rest, matches := strings.CutPrefix(key, prefix)
		name, _, isFolder := strings.Cut(rest, "/")
		if isFolder = isFolder && query.Get("delimiter") != ""; isFolder {
			key = prefix + name + "/"
		}
		switch o := f.objects[key]; {
		case !matches || key <= after:
			continue
		case room == 0:
			fmt.Fprint(w, "<IsTruncated>true</IsTruncated><NextContinuationToken>")
			_ = xml.EscapeText(w, []byte(after))
			fmt.Fprint(w, "</NextContinuationToken>")
			return
		case isFolder:
			fmt.Fprintf(w, "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>", url.QueryEscape(key))
		default:
			fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>%d</Size><ETag>%s</ETag><LastModified>%s</LastModified></Contents>",
				url.QueryEscape(key), len(o.content), o.etag, o.written.UTC().Format(time.RFC3339Nano))
		}
		after, room = key, room-1
	}
}

func (f *fake) listUploads(w http.ResponseWriter, prefix string) {
	fmt.Fprint(w, "<ListMultipartUploadsResult><EncodingType>url</EncodingType>")
	for id, u := range f.uploads {
		if strings.HasPrefix(u.key, prefix) {
			fmt.Fprintf(w, "<Upload><Key>%s</Key><UploadId>%s</UploadId></Upload>", url.QueryEscape(u.key), id)
		}
	}
	fmt.Fprint(w, "</ListMultipartUploadsResult>")
}

func (f *fake) serveUpload(w http.ResponseWriter, r *http.Request, key string, body []byte) {
	id := r.URL.Query().Get("uploadId")
	switch u := f.uploads[id]; {
	case u == nil || u.key != key:
		Refuse(w, http.StatusNotFound, "NoSuchUpload")
	case r.Method == http.MethodPut:
		number, _ := strconv.Atoi(r.URL.Query().Get("partNumber"))
		u.parts[number] = body
		w.Header().Set("ETag", etagOf(body))
	case r.Method == http.MethodGet:
		fmt.Fprint(w, "<ListPartsResult><Part><PartNumber>1</PartNumber></Part></ListPartsResult>")
	case r.Method == http.MethodDelete:
		delete(f.uploads, id)
		w.WriteHeader(http.StatusNoContent)
	default:
		var request struct {
			ETags []string `xml:"Part>ETag"`
		}
		_ = xml.Unmarshal(body, &request)
		var content []byte
		for i, etag := range request.ETags {
			part := u.parts[i+1]
			if `"`+etag+`"` != etagOf(part) || i < len(request.ETags)-1 && len(part) < leastPartMiB<<20 {
				Refuse(w, http.StatusBadRequest, "InvalidPart")
				return
			}
			content = append(content, part...)
		}
		f.objects[key] = object{content, etagOf(body), u.header, time.Now()}
		delete(f.uploads, id)
		fmt.Fprintf(w, "<CompleteMultipartUploadResult><Bucket>%s</Bucket></CompleteMultipartUploadResult>", Bucket)
	}
}
