package gobuild

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/howdah/howdah/internal/config/setting"
)

// A Platform is a GOOS and a GOARCH.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// StaticEnv is the environment in which the go command builds a static binary for p.
func (p Platform) StaticEnv() []string {
	return []string{"CGO_ENABLED=0", "GOOS=" + p.OS, "GOARCH=" + p.Arch}
}

// Native is the platform of this program.
func Native() Platform { return Platform{runtime.GOOS, runtime.GOARCH} }

// ParsePlatform reads "linux/amd64" and the like. It also takes uname's names for the two.
func ParsePlatform(text string) (Platform, error) {
	os, arch, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "/")
	switch arch {
	case "x86_64":
		arch = "amd64"
	case "aarch64":
		arch = "arm64"
	}
	if os != "linux" && os != "darwin" || arch != "amd64" && arch != "arm64" {
		return Platform{}, fmt.Errorf("platform %q is not one of linux/amd64, linux/arm64, darwin/amd64 and darwin/arm64", text)
	}
	return Platform{os, arch}, nil
}

// NodePlatform returns the system that the cluster's nodes run: howdah.cluster.platform, or else
// this machine's if that is Linux, or else linux/amd64.
func NodePlatform(settings setting.Values) (Platform, error) {
	fallback := "linux/amd64"
	if native := Native(); native.OS == "linux" {
		fallback = native.String()
	}
	platform, err := ParsePlatform(setting.ClusterPlatform.Or(fallback).Get(settings))
	if err != nil {
		return Platform{}, fmt.Errorf("setting %s: %w", setting.ClusterPlatform, err)
	}
	return platform, nil
}
