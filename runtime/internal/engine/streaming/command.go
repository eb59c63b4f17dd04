package streaming

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// splitWords cuts a command as Hadoop Streaming does, which is not as a shell would. Only spaces
// separate, a quote also ends a word, nothing escapes, and empty words are dropped.
func splitWords(command string) (words []string) {
	var quote byte
	start := 0
	endWord := func(end int) {
		if end > start {
			words = append(words, command[start:end])
		}
		start = end + 1
	}
	for i, c := range []byte(command) {
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote != 0 || c != ' ':
			continue
		}
		endWord(i)
	}
	endWord(len(command))
	return words
}

// findProgram looks in the task's folder, and then along the PATH.
func findProgram(name, dir string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	shipped := filepath.Join(dir, name)
	if info, err := os.Stat(shipped); err == nil && info.Mode().IsRegular() {
		if info.Mode()&0o100 == 0 && filepath.IsLocal(name) {
			err = makeExecutable(shipped)
		}
		return shipped, err
	}
	path, err := exec.LookPath(name)
	if filepath.Base(name) != name || errors.Is(err, exec.ErrNotFound) || errors.Is(err, exec.ErrDot) {
		return "", fmt.Errorf("there is no program %q in the task's folder or on its PATH; ship it with -files, and name it without its folder", name)
	}
	return path, err
}
