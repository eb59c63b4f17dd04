"""spark.py DIR: has Spark write files in its older ways, each beside the rows that it reads from them."""

import sys

from pyspark.sql import SparkSession

ROWS = """
select id, day, cast(day || ' 12:34:56' as timestamp) as at, cast(id * 1.25 as decimal(9, 2)) as price, id % 3 = 0 as flag,
    'name ' || id as name, array(array(id), null, array()) as grid, map('k', named_struct('n', id)) as index
from (select id, cast(elt(cast(id % 6 + 1 as int), '0001-01-02', '1000-01-01', '1582-10-04', '1850-06-01', '2026-07-01', '9999-12-30') as date) as day
    from range(0, 3000, 1, 1))
"""
OLD = {"spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY", "spark.sql.parquet.int96RebaseModeInWrite": "LEGACY"}
WAYS = {
    "version2": {"parquet.writer.version": "v2", "parquet.enable.dictionary": "false", "parquet.page.row.count.limit": "700"},
    "old-lists": {"spark.sql.parquet.writeLegacyFormat": "true", "spark.sql.parquet.compression.codec": "lz4"},
    "old-int96": OLD | {"spark.sql.session.timeZone": "UTC"},
    "old-zone": OLD | {"spark.sql.session.timeZone": "America/Los_Angeles", "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"},
}

if __name__ == "__main__":
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False).config("spark.driver.host", "127.0.0.1").getOrCreate()
    for name, settings in WAYS.items():
        session, folder = spark.newSession(), f"{sys.argv[1]}/{name}"
        for key, value in settings.items():
            session.conf.set(key, value)
        session.sql(ROWS).write.parquet(folder)
        options = "map('timeZone', 'UTC', 'timestampFormat', \"yyyy-MM-dd'T'HH:mm:ssX\")"
        with open(f"{folder}.json", "w") as file:
            file.writelines(row[0] + "\n" for row in session.read.parquet(folder).selectExpr(f"to_json(struct(*), {options})").collect())
