// Release builds the archives of a tagged version, and their checksums:
//
//	go run ./cmd/internal/release [-o dist] [-platforms linux/amd64,...] v1.2.3
//
// An archive unpacks to the tag's source, so that `howdah new` needs no published module:
//
//	howdah/VERSION
//	howdah/bin/howdah
//	howdah/bin/howdah-linux-ARCH   only for macOS: the task hosts that a cluster needs
//	howdah/go.mod, README.md, ...
package main

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"github.com/howdah/howdah/internal/gobuild"
)

func main() {
	log.SetFlags(0)
	out := flag.String("o", "dist", "write the archives to this `folder`")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "build for this `list`")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: go run ./cmd/internal/release [-o FOLDER] [-platforms LIST] TAG")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := release(ctx, ".", flag.Arg(0), *out, strings.Split(*platforms, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(ctx context.Context, repository, version, out string, platformNames []string) (err error) {
	if err := module.Check(gobuild.Module, version); err != nil {
		return err
	}
	platforms := make([]gobuild.Platform, len(platformNames))
	for i, name := range platformNames {
		if platforms[i], err = gobuild.ParsePlatform(name); err != nil {
			return err
		}
	}
	work, err := os.MkdirTemp("", "howdah-release")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	// A clone holds nothing uncommitted, and lets the go command stamp the tag into the binaries.
	b := builder{version: version, work: work, clone: filepath.Join(work, "clone")}
	if _, err := git(ctx, repository, "clone", "--quiet", "--branch", version, ".", b.clone); err != nil {
		return fmt.Errorf("checking out the tag %s: %w", version, err)
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		name := fmt.Sprintf("howdah-%s-%s-%s.tar.gz", version, platform.OS, platform.Arch)
		archive, err := b.archive(ctx, platform)
		if err == nil {
			err = os.WriteFile(filepath.Join(out, name), archive, 0o666)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		log.Print(filepath.Join(out, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o666)
}

type builder struct{ version, work, clone string }

func (b builder) archive(ctx context.Context, platform gobuild.Platform) ([]byte, error) {
	programs := []program{{"howdah", platform}}
	if platform.OS != "linux" {
		for _, arch := range []string{"amd64", "arm64"} {
			node := gobuild.Platform{OS: "linux", Arch: arch}
			programs = append(programs, program{gobuild.HostName(node), node})
		}
	}
	args := []string{"-c", "tar.umask=022", "archive", "--format=tar.gz", "--prefix=howdah/bin/"}
	for _, p := range programs {
		path, err := b.build(ctx, p)
		if err != nil {
			return nil, err
		}
		args = append(args, "--add-file="+path)
	}
	args = append(args, "--add-virtual-file=howdah/"+gobuild.VersionFile+":"+b.version+"\n", "--prefix=howdah/", "HEAD")
	return git(ctx, b.clone, args...)
}

// A program is howdah for some platform, under the name that it has in an archive.
type program struct {
	name     string
	platform gobuild.Platform
}

func (b builder) build(ctx context.Context, p program) (path string, err error) {
	path = filepath.Join(b.work, p.platform.OS, p.platform.Arch, p.name)
	env := append(p.platform.StaticEnv(), "GOWORK=off", "GOFLAGS=-mod=readonly")
	if _, err := gobuild.Go(ctx, b.clone, env, "build", "-trimpath", "-buildvcs=true", "-ldflags=-w", "-o", path, "./cmd/howdah"); err != nil {
		return "", err
	}
	info, err := buildinfo.ReadFile(path)
	if err == nil && info.Main.Version != b.version {
		err = fmt.Errorf("the go command takes this commit for %s: give it only one version's tag", info.Main.Version)
	}
	return path, err
}

func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "advice.detachedHead=false"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("git: %w", err)
	}
	return output, nil
}
