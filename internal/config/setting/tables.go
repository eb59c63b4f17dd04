package setting

// Reading tables.
var (
	ByPosition = tables.flag("howdah.columns.by.position", false, "Matches a struct's fields with the columns in order: for CSV without a header, and ORC whose columns are `_col0`, `_col1` and so on")
	Skipping   = tables.flag("howdah.bounds.skip", true, "Passes over the folders, files, row groups and stripes that lie outside a stage's bounds. Off, they are read and their rows dropped")
	Timestamps = tables.choice("howdah.row.timestamps", []string{"exact", "micros", "nanos"}, "How a generic row holds an INT96 or ORC timestamp. `micros` cuts it, `nanos` spans only 1677 to 2262, and `exact` goes by a file's first rows and refuses a later one that does not fit")
)
