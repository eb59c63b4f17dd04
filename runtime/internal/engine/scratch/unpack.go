package scratch

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Unpack extracts a local .zip, .jar, .tar, .tgz or .tar.gz file into dir, which it makes if need
// be. An entry or link that leads outside dir is an error. Of a file's mode, it keeps only whether
// the file can be executed.
func Unpack(archivePath, dir string) error {
	if err := unpack(archivePath, dir); err != nil {
		return fmt.Errorf("unpacking %s: %w", archivePath, err)
	}
	return nil
}

func unpack(archivePath, dir string) error {
	var extract func(*os.Root, *os.File) error
	switch name := strings.ToLower(archivePath); {
	case strings.HasSuffix(name, ".zip"), strings.HasSuffix(name, ".jar"):
		extract = extractZip
	case strings.HasSuffix(name, ".tar"):
		extract = func(root *os.Root, archive *os.File) error { return extractTar(root, archive) }
	case strings.HasSuffix(name, ".tgz"), strings.HasSuffix(name, ".tar.gz"):
		extract = extractTarGz
	default:
		return errors.New("an archive's name must end in .zip, .jar, .tar, .tgz or .tar.gz")
	}
	archive, err := os.Open(archivePath)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	if err := extract(root, archive); err != nil {
		return err
	}
	return checkLinks(root)
}

func extractZip(root *os.Root, archive *os.File) error {
	info, err := archive.Stat()
	if err != nil {
		return err
	}
	contents, err := zip.NewReader(archive, info.Size())
	if err != nil {
		return err
	}
	for _, entry := range contents.File {
		if err := extractZipEntry(root, entry); err != nil {
			return fmt.Errorf("entry %q: %w", entry.Name, err)
		}
	}
	return nil
}

// extractZipEntry writes a link as a file that holds its target, as Hadoop does.
func extractZipEntry(root *os.Root, entry *zip.File) error {
	if entry.Mode().IsDir() {
		return makeFolder(root, entry.Name)
	}
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return writeFile(root, entry.Name, entry.Mode(), content)
}

func extractTarGz(root *os.Root, archive *os.File) error {
	plain, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	if err := extractTar(root, plain); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, plain) // The checksum comes after the last entry.
	return err
}

func extractTar(root *os.Root, archive io.Reader) error {
	contents := tar.NewReader(archive)
	for {
		entry, err := contents.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := extractTarEntry(root, entry, contents); err != nil {
			return fmt.Errorf("entry %q: %w", entry.Name, err)
		}
	}
}

func extractTarEntry(root *os.Root, entry *tar.Header, content io.Reader) error {
	switch entry.Typeflag {
	case tar.TypeXGlobalHeader:
		return nil
	case tar.TypeDir:
		return makeFolder(root, entry.Name)
	case tar.TypeReg, tar.TypeGNUSparse:
		return writeFile(root, entry.Name, entry.FileInfo().Mode(), content)
	case tar.TypeSymlink, tar.TypeLink:
		if err := makeRoom(root, entry.Name); err != nil {
			return err
		}
		if entry.Typeflag == tar.TypeLink {
			return root.Link(entry.Linkname, entry.Name)
		}
		return root.Symlink(entry.Linkname, entry.Name)
	}
	return errors.New("it is not a file, a folder or a link")
}

func makeFolder(root *os.Root, name string) error { return root.MkdirAll(filepath.Clean(name), 0o700) }

// makeRoom makes an entry's folder and removes an earlier entry of the same name.
func makeRoom(root *os.Root, name string) error {
	if err := makeFolder(root, filepath.Dir(name)); err != nil {
		return err
	}
	if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func writeFile(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	if err := makeRoom(root, name); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600|mode&0o100)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// checkLinks runs last, since where a link leads depends on the other links.
func checkLinks(root *os.Root) error {
	return filepath.WalkDir(root.Name(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return err
		}
		name, err := filepath.Rel(root.Name(), path)
		if err != nil {
			return err
		}
		if _, err := root.Stat(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("link %q: %w", name, err)
		}
		return nil
	})
}
