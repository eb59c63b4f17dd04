"""read_tables.py FORMAT DIR ...: fails unless DuckDB, pyarrow and Spark read the output of salesJob."""

import datetime
import decimal
import os
import sys
import time

import duckdb
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet
from pyspark.sql import SparkSession

ROWS = 60_000
ID = 2**60 + 7
AT = datetime.datetime(2026, 1, 1, 0, 0, 7, 5)
SIMPLE = {"id": ID, "share": 7.0, "paid": True, "note": 'one,\n"two"', "region": "r/1"}
NESTED = SIMPLE | {"tags": ["a", "b"], "seller": {"name": "Zoë", "rank": None}}
EXACT = NESTED | {"price": decimal.Decimal("-0.07"), "total": decimal.Decimal("0.7"), "raw": b"\xff"}
WANTED = {"parquet": EXACT, "json": NESTED | {"price": -0.07}, "csv": SIMPLE | {"price": -0.07}}


def same(what: str, got: object, want: object) -> None:
    if got != want:
        sys.exit(f"{what}: got {got!r}, want {want!r}")


def check(reader: str, form: str, count: int, row: dict[str, object]) -> None:
    same(f"{reader}'s count of {form}", (count, len(row)), (ROWS, 12))
    same(f"{reader}'s row of {form}", {name: row[name] for name in WANTED[form]}, WANTED[form])


def with_duckdb(form: str, folder: str) -> None:
    rows = duckdb.sql(f"from read_{form}('{folder}/**/part-*')")
    found = rows.filter(f"id = {ID}").to_arrow_table().to_pylist()[0]
    check("DuckDB", form, len(rows), found)
    same("DuckDB's time", found["at"].replace(tzinfo=None), AT)
    if form == "parquet":
        same("DuckDB's types", ";".join(map(str, rows.types)), 'BIGINT;TIMESTAMP WITH TIME ZONE;DECIMAL(9,2);DECIMAL(38,18);DOUBLE;'
             'BOOLEAN;VARCHAR;BLOB;VARCHAR[];MAP(VARCHAR, BIGINT);STRUCT("name" VARCHAR, rank INTEGER);VARCHAR')
        same("DuckDB's count by statistics", len(rows.filter("price >= -0.07 and total < 0.65 and share > 0")), 6)
        same("DuckDB's count of the folders", len(duckdb.sql(f"from '{folder}/*/*.parquet'")), ROWS)


def with_pyarrow(form: str, folder: str) -> None:
    if form == "parquet":
        table = pyarrow.parquet.read_table(folder, page_checksum_verification=True)
    else:
        csv = pyarrow.dataset.CsvFileFormat(pyarrow.csv.ParseOptions(newlines_in_values=True))
        table = pyarrow.dataset.dataset(folder, format=csv if form == "csv" else form, partitioning="hive").to_table()
    found = table.filter(pyarrow.dataset.field("id") == ID).to_pylist()[0]
    check("pyarrow", form, len(table), found)
    if form == "parquet":
        same("pyarrow's time and map", (found["at"], found["counts"]), (AT.replace(tzinfo=datetime.UTC), [("k", 7)]))


def with_spark(spark: SparkSession, form: str, folder: str) -> None:
    options = {"header": True, "inferSchema": True, "multiLine": True, "escape": '"'} if form == "csv" else {"inferTimestamp": True}
    rows = spark.read.options(**options).format(form).load(folder)
    found = rows.where(f"id = {ID}").first().asDict(recursive=True)
    check("Spark", form, rows.count(), found)
    same("Spark's time", found["at"], AT)
    if form == "parquet":
        same("Spark's types", ";".join(kind for _, kind in rows.dtypes), "bigint;timestamp;decimal(9,2);decimal(38,18);double;"
             "boolean;string;binary;array<string>;map<string,bigint>;struct<name:string,rank:int>;string")
        same("Spark's count by statistics", rows.where("price >= -0.07 and total < 0.65 and note > 'a'").count(), 2)
        same("Spark's count of the named output", spark.read.parquet(f"{folder}/_outputs/odd").count(), ROWS // 2)


if __name__ == "__main__":
    os.environ["TZ"] = "UTC"
    time.tzset()
    session = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", False).config("spark.driver.host", "127.0.0.1")
               .config("spark.hadoop.parquet.page.verify-checksum.enabled", True).getOrCreate())
    for pair in zip(sys.argv[1::2], sys.argv[2::2]):
        with_duckdb(*pair)
        with_pyarrow(*pair)
        with_spark(session, *pair)
