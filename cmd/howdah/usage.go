package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// A usageError is wrong usage that a command finds for itself.
type usageError struct{ error }

func wrongUsage(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// someArguments and oneArgument show the command's usage, where Cobra's own checks give only a count.
func someArguments(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("an argument is missing: %s %s", command.Parent().CommandPath(), command.Use)
	}
	return nil
}

func oneArgument(command *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("unexpected argument %q: %s %s", args[1], command.Parent().CommandPath(), command.Use)
	}
	return someArguments(command, args)
}

func cutAssignment(flag, text string) (name, value string, err error) {
	name, value, found := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); !found || name == "" {
		return "", "", wrongUsage("%s %q: want NAME=VALUE", flag, text)
	}
	return name, value, nil
}
