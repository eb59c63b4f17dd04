package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/howdah/howdah/internal/data/nearest"
)

// checkDashes refuses a long flag with one dash, as Go's and Hadoop's own commands take them, which
// would otherwise pass for a short one with its value: -overwrite for -o verwrite.
func checkDashes(command *cobra.Command, args []string) error {
	command.InitDefaultHelpFlag()
	command.InitDefaultVersionFlag()
	flags := command.Flags()
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		word, isFlag := strings.CutPrefix(args[i], "-")
		var flag *pflag.Flag
		switch {
		case !isFlag:
		case len(word) == 1:
			flag = flags.ShorthandLookup(word)
		case strings.HasPrefix(word, "-"):
			flag = flags.Lookup(word[1:])
		default:
			if long, found := longFlagMeant(flags, word); found {
				return wrongUsage("%s: a long flag takes two dashes; did you mean --%s?", args[i], long)
			}
		}
		if flag != nil && flag.NoOptDefVal == "" {
			i++ // Its value may look like anything but another flag, as after -o $UNSET.
			if i < len(args) && isLongFlag(flags, args[i]) {
				return wrongUsage("%s needs a value before %s; or did you mean --%s=%[2]s?", args[i-1], args[i], flag.Name)
			}
		}
	}
	return nil
}

func isLongFlag(flags *pflag.FlagSet, arg string) bool {
	word, isLong := strings.CutPrefix(arg, "--")
	name, _, _ := strings.Cut(word, "=")
	return isLong && flags.Lookup(name) != nil
}

// longFlagMeant finds the long flag that word spells, misspells or shortens. The first two letters
// must be right, so that -ooutput stays -o output.
func longFlagMeant(flags *pflag.FlagSet, word string) (long string, found bool) {
	name, _, hasValue := strings.Cut(word, "=")
	var alike []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if len(name) >= 2 && strings.HasPrefix(flag.Name, name[:2]) {
			alike = append(alike, flag.Name)
		}
	})
	begun := slices.IndexFunc(alike, func(long string) bool { return strings.HasPrefix(long, name) })
	switch {
	case slices.Contains(alike, name):
		return name, true
	case hasValue && strings.HasPrefix(name, "p"): // Any other word can be -p and a parameter's name.
		return "", false
	case begun >= 0:
		return alike[begun], true
	}
	return nearest.Name(name, alike)
}
