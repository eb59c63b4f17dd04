package formats

import "github.com/howdah/howdah/internal/config/setting"

// Settings is a job's configuration under Hadoop's current key names, with variables expanded.
// Its getters trim values, treat an empty value as unset, and name the key in their errors. Index
// the map for a value in which spaces matter.
type Settings map[string]string

// String returns the value of key, or fallback.
func (s Settings) String(key, fallback string) string {
	return setting.Text{Name: setting.Name{Key: key}, Default: fallback}.Get(s)
}

// Strings returns the items of a list that is separated by commas or line ends.
func (s Settings) Strings(key string) []string {
	return setting.Text{Name: setting.Name{Key: key}}.Items(s)
}

// Int returns a decimal or 0x-prefixed number, which must lie between low and high inclusive.
func (s Settings) Int(key string, fallback, low, high int64) (int64, error) {
	return setting.Whole(key, fallback, low, high).Get(s)
}

// Float returns a number.
func (s Settings) Float(key string, fallback float64) (float64, error) {
	return setting.Number(key, fallback).Get(s)
}

// Bool returns true or false, spelled in any case.
func (s Settings) Bool(key string, fallback bool) (bool, error) {
	return setting.Flag(key, fallback).Get(s)
}

// MaxRecordBytes returns howdah.record.max.bytes, the limit on one record's key and value
// together: 128 MiB by default.
func (s Settings) MaxRecordBytes() (int, error) {
	limit, err := setting.MaxRecordBytes.Get(s)
	return int(limit), err
}
