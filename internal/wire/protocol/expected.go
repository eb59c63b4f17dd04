package protocol

import (
	"github.com/howdah/howdah/formats"
	"github.com/howdah/howdah/internal/config/setting"
	"github.com/howdah/howdah/serde"
)

// The settings in which the submitter says what it expects of an output whose encodings vary from
// record to record. They serve to check the output's format, and to give an empty part a header.
var (
	settingKeyClass    = setting.OutputEncodings.For("key.class").Key
	settingKeySchema   = setting.OutputEncodings.For("key.schema").Key
	settingValueClass  = setting.OutputEncodings.For("value.class").Key
	settingValueSchema = setting.OutputEncodings.For("value.schema").Key
)

// ExpectEncodings returns the settings that [ExpectedEncodings] reads.
func ExpectEncodings(key, value serde.Encoding) formats.Settings {
	return formats.Settings{
		settingKeyClass: key.Class, settingKeySchema: key.Schema, settingValueClass: value.Class, settingValueSchema: value.Schema,
	}
}

// ExpectedEncodings returns empty encodings unless the submitter has said what it expects.
func ExpectedEncodings(settings formats.Settings) (key, value serde.Encoding) {
	return serde.Encoding{Class: settings[settingKeyClass], Schema: settings[settingKeySchema]},
		serde.Encoding{Class: settings[settingValueClass], Schema: settings[settingValueSchema]}
}
