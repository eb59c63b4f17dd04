"""Has ORC's own libraries write and read files.

judge.py make DIR ROWS     writes files with ORC's C++ library
judge.py java DIR          writes java-lzo.orc with its Java library, through Spark
judge.py rows FILE JSON .. writes the rows that the C++ library reads from each file, as gzipped JSON lines

This folder was made with `make . 400`, `java .` and `rows types-zlib.orc types.json.gz`.
"""

import base64
import datetime
import decimal
import gzip
import json
import math
import os
import pathlib
import random
import shutil
import sys
import tempfile
import zoneinfo
from collections.abc import Callable

import pyarrow
import pyarrow.orc
import pyorc
from pyorc import CompressionKind, TypeKind
from pyorc.converters import ORCConverter

decimal.getcontext().prec = 80
RANDOM = random.Random(1)
TYPES = (
    "struct<flag:boolean,tiny:tinyint,small:smallint,runs:int,big:bigint,single:float,real:double,word:string,"
    "text:varchar(300),code:char(3),blob:binary,price:decimal(18,2),huge:decimal(38,10),day:date,wall:timestamp,"
    "instant:timestamp with local time zone,grid:array<array<int>>,index:map<string,struct<a:int,b:string>>,"
    "either:uniontype<int,string>,inner:struct<x:bigint,deep:struct<y:string,z:array<double>>>,nothing:string>"
)


class ExactTime(ORCConverter):
    """Keeps the nanoseconds that a datetime would drop."""

    @staticmethod
    def from_orc(seconds: int, nanoseconds: int, timezone: zoneinfo.ZoneInfo) -> str:
        time = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=seconds + nanoseconds // 10**9)
        return time.isoformat() + f".{nanoseconds % 10**9:09}".rstrip("0").rstrip(".") + "Z"

    @staticmethod
    def to_orc(obj: tuple[int, int], timezone: zoneinfo.ZoneInfo) -> tuple[int, int]:
        return obj


EXACT = {TypeKind.TIMESTAMP: ExactTime, TypeKind.TIMESTAMP_INSTANT: ExactTime}


def maybe(value: object) -> object:
    return None if RANDOM.random() < 0.15 else value


def signed(bits: int) -> int:
    return RANDOM.getrandbits(bits) - 2 ** (bits - 1)


def some(make: Callable[[], object]) -> list[object]:
    return [maybe(make()) for _ in range(RANDOM.randrange(4))]


def moment() -> tuple[int, int]:
    return signed(32), RANDOM.randrange(10**9) // (unit := 10 ** RANDOM.randrange(10)) * unit


def row(n: int) -> tuple[object, ...]:
    outlier = RANDOM.randrange(-50, 50) + (n % 37 == 0) * 10**6
    values = (
        n % 3 == 0, signed(8), signed(16), [n // 5, n * n % 2**31, -n, outlier][n // 100 % 4], signed(1 + n // 6 % 64),
        signed(16) / 4, RANDOM.random(), RANDOM.choice(["", "é", "three"]), "x" * RANDOM.randrange(9) + str(n), "abc",
        RANDOM.randbytes(n % 4), decimal.Decimal(signed(1 + n % 60)).scaleb(-2), decimal.Decimal(signed(1 + n % 126)).scaleb(-10),
        datetime.date.fromordinal(RANDOM.randrange(1, 3_000_000)), moment(), moment(), some(lambda: some(lambda: signed(9))),
        {f"k{i}": maybe((maybe(i), maybe(str(n)))) for i in range(n % 3)}, RANDOM.choice([n, str(n)]),
        (maybe(n), maybe((maybe("y"), maybe(some(RANDOM.random))))), None,
    )
    return tuple(map(maybe, values))


def write(path: pathlib.Path, schema: str, rows: list[object], **options: object) -> None:
    with open(path, "wb") as file, pyorc.Writer(file, schema, converters=EXACT, **options) as writer:
        writer.writerows(rows)


def make(folder: pathlib.Path, count: int) -> None:
    rows = [row(n) for n in range(count)]
    zone = zoneinfo.ZoneInfo("America/New_York")
    for name in ["none", "zlib", "snappy", "lz4", "zstd"]:
        write(folder / f"types-{name}.orc", TYPES, rows, compression=CompressionKind[name.upper()], timezone=zone,
              compression_block_size=1024, memory_block_size=1024, batch_size=count,  # pyorc garbles unions after a batch.
              dict_key_size_threshold=0.5 * (name != "lz4"), row_index_stride=0)
    old = pyarrow.table({"n": [n // 4 * (-1) ** (n // 50) for n in range(count)], "s": [str(n % 7) for n in range(count)]})
    pyarrow.orc.write_table(old, folder / "version11.orc", file_version="0.11", dictionary_key_size_threshold=1)
    early = pyarrow.array([-1, -500_000_000, -1_500_000_000, -2_000_000_001], pyarrow.timestamp("ns"))
    pyarrow.orc.write_table(pyarrow.table({"at": early}), folder / "arrow-before-1970.orc")
    write(folder / "no-struct.orc", "array<int>", [[1, 2], None, []])
    ordered = [
        (n, float("nan") if n == 15 else n / 2, f"s{n:02}", decimal.Decimal(n - 5).scaleb(-2),
         decimal.Decimal(n - 5), datetime.date(1970, 1, 1 + n), (10**9 + n * 3600, 1), n >= 15, None if n < 10 else n)
        for n in range(30)
    ]
    write(folder / "ordered.orc", "struct<n:int,f:double,s:string,d:decimal(9,2),w:decimal(30,1),day:date,at:timestamp,b:boolean,late:int>",
          ordered, batch_size=10, stripe_size=1, row_index_stride=10, compression=CompressionKind.NONE)


def java(folder: pathlib.Path) -> None:
    from pyspark.sql import SparkSession

    os.environ["TZ"] = "America/Los_Angeles"
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false").getOrCreate()
    times = ["0001-01-01 00:00:00", "1000-03-01 01:02:03.5", "1850-06-01 12:00:00", "1969-12-31 12:00:00.25", "2021-03-14 01:59:59",
             "2021-03-14 03:00:00", "9999-12-31 23:59:59.999999"]
    table = spark.sql(f"select date(t) day, timestamp(t) at, cast(t as timestamp_ntz) ntz, cast(p * 1.25 - 5 as decimal(9,3)) price "
                      f"from posexplode(array({str(times)[1:-1]})) as rows(p, t)")
    with tempfile.TemporaryDirectory() as scratch:
        table.coalesce(1).write.orc(scratch, mode="overwrite", compression="lzo")
        shutil.copy(next(pathlib.Path(scratch).glob("*.orc")), folder / "java-lzo.orc")


def plain(value: object, kind: pyorc.TypeDescription) -> str:
    """Renders a value as JSON, with every digit of a decimal."""
    if value is None:
        return "null"
    if kind.kind == TypeKind.STRUCT:
        return "{" + ",".join(f"{json.dumps(name)}:{plain(item, part)}" for item, (name, part) in zip(value, kind.fields.items())) + "}"
    if kind.kind == TypeKind.MAP:
        return "{" + ",".join(f"{json.dumps(str(key))}:{plain(item, kind.value)}" for key, item in value.items()) + "}"
    if kind.kind == TypeKind.LIST:
        return "[" + ",".join(plain(item, kind.type) for item in value) + "]"
    if isinstance(value, float) and math.isnan(value):
        return '"NaN"'
    if kind.kind == TypeKind.FLOAT:
        return str(pyarrow.array([value], pyarrow.float32()).cast(pyarrow.string())[0])
    if isinstance(value, bytes):
        return json.dumps(base64.b64encode(value).decode())
    return f"{value:f}" if isinstance(value, decimal.Decimal) else json.dumps(value, default=str)


def rows(path: str, lines: str) -> None:
    with open(path, "rb") as file, gzip.open(lines, "wt", compresslevel=1) as out:
        reader = pyorc.Reader(file, converters=EXACT)
        schema = reader.schema
        for value in reader:
            text = plain(value, schema)
            print(text if schema.kind == TypeKind.STRUCT else f'{{"value":{text}}}', file=out)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["make", folder, count]:
            make(pathlib.Path(folder), int(count))
        case ["java", folder]:
            java(pathlib.Path(folder))
        case ["rows", *pairs]:
            for pair in zip(pairs[::2], pairs[1::2]):
                rows(*pair)
        case _:
            sys.exit(__doc__)
