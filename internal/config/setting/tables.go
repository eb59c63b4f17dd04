package setting

// Reading tables.
var (
	ByPosition = tables.flag("howdah.columns.by.position", false, "Matches a struct's fields with the columns in order: for CSV without a header, and ORC whose columns are `_col0`, `_col1` and so on")
	Skipping   = tables.flag("howdah.bounds.skip", true, "Passes over the folders, files, row groups and stripes that lie outside a stage's bounds. Off, they are read and their rows dropped")
	Timestamps = tables.choice("howdah.row.timestamps", []string{"exact", "micros", "nanos"}, "How a generic row holds an INT96 or ORC timestamp. In microseconds, where `exact` refuses a finer one and `micros` cuts it, or in nanoseconds, which span only 1677 to 2262")
)
