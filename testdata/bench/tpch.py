"""TPC-H's queries 1, 3 and 6: their data, and how howdah and its peers run them.

Run as a program, it is one of the peers: tpch.py duckdb|spark QUERY FORMAT DATA RESULT.
"""
import csv
import math
import subprocess
import sys
from pathlib import Path

TABLES = {"q1": ("lineitem",), "q3": ("lineitem", "orders", "customer"), "q6": ("lineitem",)}
FORMATS = ("parquet", "orc", "csv", "json")
SQL = {
    "q1": """SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum(l_extendedprice * (1 - l_discount)),
        sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
        FROM lineitem WHERE l_shipdate <= date '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2""",
    "q3": """SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)), o_orderdate, o_shippriority FROM customer, orders, lineitem
        WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
        AND o_orderdate < date '1995-03-15' AND l_shipdate > date '1995-03-15' GROUP BY 1, 3, 4 ORDER BY 2 DESC, 3 LIMIT 10""",
    "q6": """SELECT sum(l_extendedprice * l_discount) FROM lineitem WHERE l_shipdate >= date '1994-01-01'
        AND l_shipdate < date '1995-01-01' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24""",
}

Row = list[str]


def generate(folder: Path, table: str, form: str, scale: int) -> Path:
    """Returns a table's file, which it makes if need be. ORC and JSON are converted from the Parquet."""
    path, drafts = folder / f"{table}.{form}", folder / "drafts"
    if path.exists():
        return path
    drafts.mkdir(parents=True, exist_ok=True)
    if form in ("parquet", "csv"):
        subprocess.run(["tpchgen-cli", form, "-s", str(scale), "--tables", table, "--output-dir", drafts], check=True)
    elif form == "orc":
        write_orc(generate(folder, table, "parquet", scale), drafts / path.name)
    else:
        import duckdb
        source = str(generate(folder, table, "parquet", scale))
        duckdb.execute("COPY (FROM read_parquet($1)) TO $2 (FORMAT json)", [source, str(drafts / path.name)])
    return (drafts / path.name).rename(path)


def write_orc(source: Path, path: Path) -> None:
    """Uses dictionaries as Hive and Spark do, and the codec that the Parquet has."""
    import pyarrow
    import pyarrow.orc
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(source)
    schema = pyarrow.schema(f.with_type(pyarrow.string()) if f.type == pyarrow.string_view() else f for f in file.schema_arrow)
    with pyarrow.orc.ORCWriter(path, compression="snappy", dictionary_key_size_threshold=0.8) as writer:
        for group in range(file.num_row_groups):
            writer.write(file.read_row_group(group).cast(schema))


def howdah_flags(query: str, paths: dict[str, str]) -> list[str]:
    named = [flag for table in TABLES[query][1:] for flag in ("--named-input", f"{table}={paths[table]}")]
    return ["--job-name", query, "-i", paths["lineitem"], *named, "--output-format", "csv"]


def read_answer(result: Path) -> list[Row]:
    """Reads a peer's file, or howdah's one part without its header."""
    with (next(result.glob("part-*")) if result.is_dir() else result).open(newline="") as file:
        return list(csv.reader(file))[result.is_dir():]


def same_answer(a: list[Row], b: list[Row]) -> bool:
    """Allows for sums of doubles, which the peers make of text, and for Spark's six decimals in a mean."""
    def same(x: str, y: str) -> bool:
        try:
            return math.isclose(float(x), float(y), rel_tol=1e-11, abs_tol=1e-6)
        except ValueError:
            return x == y

    return bool(a) and list(map(len, a)) == list(map(len, b)) and all(same(x, y) for r, s in zip(a, b) for x, y in zip(r, s))


def ask_duckdb(query: str, form: str, paths: dict[str, str]) -> list[tuple[object, ...]]:
    import duckdb

    tables = ", ".join(f"{table} AS (FROM read_{form}(${table}))" for table in paths)
    duckdb.execute("SET memory_limit = '1GiB'")
    return duckdb.execute(f"WITH {tables} {SQL[query]}", paths).fetchall()


def ask_spark(query: str, form: str, paths: dict[str, str]) -> list[tuple[object, ...]]:
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1").getOrCreate()
    for table, path in paths.items():
        spark.read.options(header=True, inferSchema=True).format(form).load(path).createOrReplaceTempView(table)
    return [tuple(row) for row in spark.sql(SQL[query]).collect()]


if __name__ == "__main__":
    system, query, form, data, result = sys.argv[1:]
    ask = {"duckdb": ask_duckdb, "spark": ask_spark}[system]
    with open(result, "w", newline="") as out:
        csv.writer(out).writerows(ask(query, form, {table: f"{data}/{table}.{form}" for table in TABLES[query]}))
