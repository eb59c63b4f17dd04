package setting

// Writing tables.
var (
	CSVEscapeFormulas = tables.flag("howdah.csv.escape.formulas", false, "Writes `'` before text that a spreadsheet would take for a formula")
	ParquetCodec      = tables.text("parquet.compression", "snappy", "What `--compress` sets for Parquet: snappy, zstd, gzip, lz4 or none")
	ParquetRowGroup   = tables.whole("parquet.block.size", 32<<20, 1<<10, 1<<30, "Bytes in a row group of Parquet output", byDefault("32 MiB"), capped)
)
