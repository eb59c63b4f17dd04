package main

import (
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/howdah/howdah/internal/config/setting"
)

func completeWords(command *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// markup matches the Markdown in a setting's meaning: a link around its text, or a backquote.
var markup = regexp.MustCompile(`\[(.*?)\]\(.*?\)|` + "`")

// completeSetting offers the keys with their meanings, and after the = the values of one that has few.
func completeSetting(_ *cobra.Command, _ []string, typed string) (offers []cobra.Completion, directive cobra.ShellCompDirective) {
	key, value, hasKey := strings.Cut(typed, "=")
	for _, section := range setting.Sections() {
		for _, d := range section.Declared {
			if !hasKey && strings.HasPrefix(d.Key, key) {
				word := d.Key
				if !strings.HasSuffix(word, ".") { // A family's key goes on with a member's name.
					word += "="
				}
				offers = append(offers, cobra.CompletionWithDesc(word, markup.ReplaceAllString(d.Meaning, "$1")))
			}
			for _, choice := range d.Choices {
				if hasKey && d.Key == key && strings.HasPrefix(choice, value) {
					offers = append(offers, key+"="+choice)
				}
			}
		}
	}
	if hasKey {
		return offers, cobra.ShellCompDirectiveNoFileComp
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
