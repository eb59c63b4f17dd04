package conf

import (
	"fmt"
	"maps"
	"os"
	"os/user"
	"regexp"
	"slices"
	"strings"
)

// maxSubstitutions is Hadoop's limit for one value.
const maxSubstitutions = 20

var variablePattern = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// firstVariable returns the leftmost "${name}" in s and its name, or two empty strings.
func firstVariable(s string) (reference, name string) {
	if reference = variablePattern.FindString(s); reference == "" {
		return "", ""
	}
	return reference, reference[len("${") : len(reference)-len("}")]
}

// expand replaces the leftmost variable again and again. As in Hadoop, an unbound one ends the
// expansion, also for those to its right. A value that leads in a circle is left as it was written.
func (c *Configuration) expand(written string) string {
	text := written
	for range maxSubstitutions + 1 {
		reference, name := firstVariable(text)
		if reference == "" {
			return text
		}
		value, bound := c.variable(name)
		if !bound {
			return text
		}
		if strings.Contains(value, reference) {
			break
		}
		text = strings.Replace(text, reference, value, 1)
	}
	return written
}

func (c *Configuration) variable(name string) (string, bool) {
	if value, ok := systemVariable(name); ok {
		return value, true
	}
	if e, ok := c.lookup(name); ok {
		return e.value, true
	}
	value, ok := hadoopDefaults()[CurrentName(name)]
	return value, ok
}

// KeepProperties gives a key of its own to each property from HADOOP_OPTS that a value refers to, so
// that the output of WriteXML expands on another machine too. The others may be secrets.
func (c *Configuration) KeepProperties() {
	properties := commandLineProperties()
	for pending := slices.Collect(maps.Values(c.entries)); len(pending) > 0; pending = pending[1:] {
		for name, value := range properties {
			if !pending[0].literal && strings.Contains(pending[0].value, "${"+name+"}") {
				c.SetDefault(name, value)
				delete(properties, name)
				pending = append(pending, entry{value: value})
			}
		}
	}
}

// commandLineProperties returns the system properties that the hadoop command would give to Java.
func commandLineProperties() map[string]string {
	properties := map[string]string{}
	for option := range strings.FieldsSeq(os.Getenv("HADOOP_OPTS") + " " + os.Getenv("HADOOP_CLIENT_OPTS")) {
		if assignment, ok := strings.CutPrefix(option, "-D"); ok {
			name, value, _ := strings.Cut(assignment, "=")
			properties[name] = value
		}
	}
	return properties
}

// systemVariable stands in for Java's environment and system properties.
func systemVariable(name string) (string, bool) {
	if expression, ok := strings.CutPrefix(name, "env."); ok {
		return environmentVariable(expression)
	}
	if value, ok := commandLineProperties()[name]; ok {
		return value, true
	}
	switch name {
	case "user.name":
		if current, err := user.Current(); err == nil {
			return current.Username, true
		}
		return os.LookupEnv("USER")
	case "user.home":
		home, err := os.UserHomeDir()
		return home, err == nil
	case "user.dir":
		dir, err := os.Getwd()
		return dir, err == nil
	case "java.io.tmpdir":
		return os.TempDir(), true
	case "file.separator":
		return "/", true
	case "line.separator":
		return "\n", true
	case "path.separator":
		return ":", true
	}
	return "", false
}

// environmentVariable evaluates NAME, NAME-default (if unset) or NAME:-default (if unset or empty).
func environmentVariable(expression string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(expression, "-")
	if !hasFallback {
		return os.LookupEnv(name)
	}
	name, emptyIsUnset := strings.CutSuffix(name, ":")
	value, ok := os.LookupEnv(name)
	if !ok || emptyIsUnset && value == "" {
		return fallback, true
	}
	return value, true
}

// CheckLiteral returns an error if Java might read another value for key from the output of WriteXML
// than the one given to SetLiteral. Call it for the paths that Java's application master acts on.
//
// Hadoop has no escape for "${": text survives only if its leftmost variable is unbound. The names
// of Hadoop's defaults and of Java's system properties all hold a dot, so any such name may be bound.
func (c *Configuration) CheckLiteral(key string) error {
	e, _ := c.lookup(key)
	if !fitsXML(e.value) {
		return fmt.Errorf("%q has characters that Hadoop's XML cannot hold (setting %s)", e.value, key)
	}
	if reference, name := firstVariable(e.value); e.literal && reference != "" {
		if _, bound := c.lookup(name); bound || strings.Contains(name, ".") {
			return fmt.Errorf("%q holds %q, which Hadoop would take for a variable (setting %s)", e.value, reference, key)
		}
	}
	return nil
}
