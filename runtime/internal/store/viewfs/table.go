package viewfs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/runtime/internal/store"
)

// A table is a mount table. Names in it are absolute and clean.
type table struct {
	name string
	// links are by their mount points. That of a linkMergeSlash is "/".
	links    map[string]link
	patterns []patternLink
	fallback *link
	// folders are those above the mount points, with the names of the children that lead to one.
	folders map[string][]string
}

// A link that Howdah cannot follow has an error, which only the paths below it get.
type link struct {
	key, target string
	err         error
}

// follow returns the real path of what lies at rest below the link.
func (l link) follow(rest string) (string, error) {
	if l.err != nil {
		return "", fmt.Errorf("setting %s: %w", l.key, l.err)
	}
	return store.Join(l.target, rest), nil
}

// entriesOf returns a table's settings, by what follows its name.
func entriesOf(name string, settings formats.Settings) map[string]string {
	entries := map[string]string{}
	for key, value := range settings {
		if entry, found := strings.CutPrefix(key, keyOf(name, "")); found && key != setting.DefaultMountTable.Key {
			entries[entry] = strings.TrimSpace(value)
		}
	}
	return entries
}

func keyOf(table, entry string) string { return setting.MountTables.Key + table + "." + entry }

func parseTable(authority string, settings formats.Settings) (*table, error) {
	t := &table{name: tableName(authority, settings), links: map[string]link{}, folders: map[string][]string{"/": nil}}
	entries := entriesOf(t.name, settings)
	if len(entries) == 0 && isOverloaded(settings) && authority != "" {
		t.links["/"] = link{target: hdfsPrefix + authority + "/"}
	} else if len(entries) == 0 {
		return nil, fmt.Errorf("there is no mount table %q: no setting starts with %s (is HADOOP_CONF_DIR the cluster's?)", t.name, keyOf(t.name, ""))
	}
	for _, entry := range slices.Sorted(maps.Keys(entries)) {
		if err := t.add(entry, entries[entry]); err != nil {
			return nil, fmt.Errorf("setting %s: %w", keyOf(t.name, entry), err)
		}
	}
	if root, found := t.links["/"]; found && (len(t.links) > 1 || len(t.patterns) > 0 || t.fallback != nil) {
		return nil, fmt.Errorf("setting %s: a table with it can have no other link; use linkFallback", root.key)
	}
	return t, nil
}

func (t *table) add(entry, value string) error {
	l := link{key: keyOf(t.name, entry)}
	l.target, l.err = parseTarget(value)
	kind, source, _ := strings.Cut(entry, ".")
	switch {
	case entry == "homedir":
	case entry == "linkFallback":
		t.fallback = &l
	case entry == "linkMergeSlash":
		t.links["/"] = l
	case kind == "linkRegex":
		pattern, err := parsePatternLink(l.key, source, value)
		t.patterns = append(t.patterns, pattern)
		return err
	case kind == "link":
		return t.mount(source, l)
	case kind == "linkNfly", kind == "linkMerge":
		l.err = fmt.Errorf("%s is not supported: name one of its targets", kind)
		return t.mount(source[max(strings.IndexByte(source, '/'), 0):], l)
	default:
		return errors.New("a mount table has only link./PATH, linkFallback, linkMergeSlash, linkRegex, linkNfly and homedir")
	}
	return nil
}

func (t *table) mount(point string, l link) error {
	if point = path.Clean(point); !path.IsAbs(point) || point == "/" {
		return errors.New("want an absolute path below the root after \"link.\"")
	}
	if other, found := t.links[point]; found {
		return fmt.Errorf("%s has the same mount point", other.key)
	}
	t.links[point] = l
	for ; point != "/"; point = path.Dir(point) {
		t.folders[path.Dir(point)] = append(t.folders[path.Dir(point)], path.Base(point))
	}
	return nil
}

// parseTarget turns a link's URI into a qualified path.
func parseTarget(uri string) (string, error) {
	target, err := url.Parse(uri)
	switch {
	case err == nil && target.Scheme == store.LocalScheme && path.IsAbs(target.Path):
		return path.Clean(target.Path), nil
	case err != nil || target.Scheme == "" || target.Host == "" || target.User != nil:
		return "", errors.New("want a URI such as hdfs://NAMESERVICE/PATH") // It may hold a secret.
	}
	return target.Scheme + "://" + target.Host + path.Clean("/"+target.Path), nil
}

// A place is what a name in a view stands for.
type place struct {
	// real is empty where no link reaches.
	real string
	// isMountPoint says that a link starts here. isAbove says that there are mount points below.
	isMountPoint, isAbove bool
	// isVirtual marks a folder that the table makes up. If it has a real path, that is the fallback's.
	isVirtual bool
}

// locate tries, as Hadoop does, the patterns, the longest link, and then the fallback.
func (t *table) locate(name string) (p place, err error) {
	_, p.isAbove = t.folders[name]
	for _, pattern := range t.patterns {
		if l, rest, found := pattern.match(name); found && name != "/" {
			p.real, err = l.follow(rest)
			p.isMountPoint = rest == "" || rest == "/"
			return p, err
		}
	}
	for point := name; ; point = path.Dir(point) {
		if l, found := t.links[point]; found {
			p.real, err = l.follow(name[len(point):])
			p.isMountPoint = point == name
			return p, err
		}
		if point == "/" {
			break
		}
	}
	if p.isVirtual = p.isAbove; t.fallback != nil {
		p.real, err = t.fallback.follow(name)
	}
	return p, err
}

// all returns the links that have one target, in order.
func (t *table) all() []link {
	links := slices.Collect(maps.Values(t.links))
	if t.fallback != nil {
		links = append(links, *t.fallback)
	}
	slices.SortFunc(links, func(a, b link) int { return cmp.Compare(a.key, b.key) })
	return links
}

// A patternLink is a linkRegex.
type patternLink struct {
	key, target  string
	source       *regexp.Regexp
	replacements []replacement
}

// A replacement changes a target once the groups of the source have been put into it.
type replacement struct {
	pattern *regexp.Regexp
	text    string
}

// parsePatternLink takes a source of the form [replaceresolveddstpath:PATTERN:TEXT[;...]#.]PATTERN.
func parsePatternLink(key, source, target string) (p patternLink, err error) {
	p = patternLink{key: key, target: target}
	if steps, rest, found := strings.Cut(source, "#."); found {
		source = rest
		for step := range strings.SplitSeq(steps, ";") {
			parts := strings.Split(step, ":")
			if len(parts) != 3 || parts[0] != "replaceresolveddstpath" {
				return p, fmt.Errorf("%q is not replaceresolveddstpath:PATTERN:TEXT", step)
			}
			pattern, err := regexp.Compile(parts[1])
			if err != nil {
				return p, err
			}
			p.replacements = append(p.replacements, replacement{pattern, groupNumber.ReplaceAllString(parts[2], "$${$1}")})
		}
	}
	p.source, err = regexp.Compile(source)
	return p, err
}

// Java ends a group's number at the first letter, and Go does not.
var groupNumber = regexp.MustCompile(`\$(\d)`)

// match takes the groups from the first match, and the rest from after the last, as Hadoop does.
func (p patternLink) match(name string) (l link, rest string, found bool) {
	matches := p.source.FindAllStringSubmatchIndex(name, -1)
	if matches == nil {
		return l, "", false
	}
	target := string(p.source.ExpandString(nil, p.target, name, matches[0]))
	for _, r := range p.replacements {
		target = r.pattern.ReplaceAllString(target, r.text)
	}
	l.key = p.key
	l.target, l.err = parseTarget(nameEscaper.Replace(target))
	return l, name[matches[len(matches)-1][1]:], true
}

// nameEscaper keeps a piece of a file's name from being read as a URI's syntax.
var nameEscaper = strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F")
