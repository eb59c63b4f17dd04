package setting

// Reading CSV and JSON.
var (
	CSVSeparator   = tables.text("howdah.csv.separator", "", "The character between cells on input, or `tab`", byDefault("what the header shows"))
	CSVQuotes      = tables.choice("howdah.csv.quotes", []string{"doubled", "backslash", "none"}, "How a quoted cell holds a quote (Spark writes the second), or that no cell is quoted")
	CSVQuotedBytes = tables.whole("howdah.csv.max.quoted.bytes", 8<<20, 1, 1<<30, "The longest quoted cell. A split may look back as far to find its first row", byDefault("8 MiB"))
	DecimalMark    = tables.choice("howdah.csv.decimal.mark", []string{"auto", "point", "comma"}, "Settles numbers such as 1.234")
	DateOrder      = tables.choice("howdah.date.order", []string{"auto", "dmy", "mdy"}, "Settles dates such as 01/02/2026")
	SampleBytes    = tables.whole("howdah.row.sample.bytes", 1<<20, 1, 1<<30, "How much of a CSV or JSON file decides the types of a generic row", byDefault("1 MiB"))
)
