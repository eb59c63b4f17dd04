package gobuild

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/howdah/howdah/internal/machine/filelock"
)

// The cache has a slot for each package folder and platform:
//
//	SLOT/.lock         held while building or pruning; its time is the slot's last use
//	SLOT/latest        the go command's target, which it leaves alone if that is up to date
//	SLOT/v-N/NAME      a hard link to one build, which is what callers get
//	SLOT/v-N/.lock     shared by the processes that got it, for as long as they live
//
// A run starts its job many times, so the binary must not change when another run builds an edit.
const (
	lockName = ".lock"
	maxSlots = 16
)

var pins struct {
	sync.Mutex
	byBinary map[string]*os.File
}

// Cached is like [Build], but chooses the file, and does not link an unchanged package again. The
// file is named after the package's folder, and stays as it is while this process lives.
func Cached(ctx context.Context, packageDir string, platform Platform) (binaryPath string, err error) {
	return cached(ctx, packageDir, platform, nil)
}

func cached(ctx context.Context, packageDir string, platform Platform, env []string) (string, error) {
	if err := checkFolder(packageDir); err != nil {
		return "", err
	}
	if watcher, watched := ctx.Value(watcherKey{}).(Watcher); watched {
		ended := watcher(packageDir, platform)
		defer ended()
	}
	absolute, err := filepath.Abs(packageDir)
	if err != nil {
		return "", err
	}
	userCache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no place to keep the build of %s: %w", packageDir, err)
	}
	root := filepath.Join(userCache, "howdah", "builds")
	key := sha256.Sum256([]byte(platform.String() + " " + absolute))
	slot := filepath.Join(root, fmt.Sprintf("%x", key[:12]))
	lock, err := awaitSlot(ctx, slot)
	if err != nil {
		return "", fmt.Errorf("opening the build cache: %w", err)
	}
	defer prune(root)
	defer unlock(lock)

	latest, name := filepath.Join(slot, "latest"), filepath.Base(absolute)
	if findVersion(slot, name, latest) == "" {
		_ = os.Remove(latest) // It may be half written, and go would judge it by its first bytes.
	}
	if err := build(ctx, packageDir, latest, platform, env); err != nil {
		return "", err
	}
	binary, err := pinVersion(slot, name, latest)
	if err != nil {
		return "", fmt.Errorf("keeping the build of %s: %w", packageDir, err)
	}
	removeUnusedVersions(slot)
	return binary, nil
}

func awaitSlot(ctx context.Context, slot string) (*os.File, error) {
	for {
		err := os.MkdirAll(slot, 0o700)
		if err != nil {
			return nil, err
		}
		lock, err := tryLock(slot, syscall.LOCK_EX)
		if err == nil {
			_ = os.Chtimes(lock.Name(), time.Time{}, time.Now())
			return lock, nil
		} else if !errors.Is(err, syscall.EWOULDBLOCK) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// tryLock locks a folder. The error matches fs.ErrNotExist if the folder was pruned meanwhile.
func tryLock(dir string, kind int) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := filelock.Take(file, kind); err != nil {
		return nil, err
	}
	return file, nil
}

func unlock(file *os.File) { _ = file.Close() }

func isFile(info fs.FileInfo, path string) bool {
	other, err := os.Stat(path)
	return err == nil && os.SameFile(info, other)
}

func subfolders(dir string) []string {
	entries, _ := os.ReadDir(dir)
	var paths []string
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// findVersion returns the link to latest, or "".
func findVersion(slot, name, latest string) string {
	if info, err := os.Stat(latest); err == nil {
		for _, version := range subfolders(slot) {
			if binary := filepath.Join(version, name); isFile(info, binary) {
				return binary
			}
		}
	}
	return ""
}

func pinVersion(slot, name, latest string) (string, error) {
	binary := findVersion(slot, name, latest)
	if binary == "" {
		version, err := os.MkdirTemp(slot, "v-")
		if err != nil {
			return "", err
		}
		binary = filepath.Join(version, name)
		if err := os.Link(latest, binary); err != nil {
			return "", err
		}
	}
	pins.Lock()
	defer pins.Unlock()
	if pins.byBinary[binary] != nil {
		return binary, nil
	}
	pin, err := tryLock(filepath.Dir(binary), syscall.LOCK_SH)
	if err != nil {
		return "", err
	}
	if pins.byBinary == nil {
		pins.byBinary = map[string]*os.File{}
	}
	pins.byBinary[binary] = pin
	return binary, nil
}

// removeUnusedVersions needs the slot's lock. It reports whether no version is left.
func removeUnusedVersions(slot string) bool {
	for _, version := range subfolders(slot) {
		if lock, err := tryLock(version, syscall.LOCK_EX); err == nil {
			_ = os.RemoveAll(version)
			unlock(lock)
		}
	}
	return len(subfolders(slot)) == 0
}

// prune removes the slots that were used longest ago, beyond maxSlots, unless they are in use.
func prune(root string) {
	slots := subfolders(root)
	if len(slots) <= maxSlots {
		return
	}
	used := map[string]time.Time{}
	for _, slot := range slots {
		if info, err := os.Stat(filepath.Join(slot, lockName)); err == nil {
			used[slot] = info.ModTime()
		}
	}
	slices.SortFunc(slots, func(a, b string) int { return used[b].Compare(used[a]) })
	for _, slot := range slots[maxSlots:] {
		lock, err := tryLock(slot, syscall.LOCK_EX)
		if err != nil {
			continue
		}
		if removeUnusedVersions(slot) {
			// The lock goes last: from then on, another process may take the slot.
			_ = os.Remove(filepath.Join(slot, "latest"))
			_ = os.Remove(lock.Name())
			_ = os.Remove(slot)
		}
		unlock(lock)
	}
}
