"""make.py DIR [large]: writes one random table in many ways. The small files are kept in testdata."""

import datetime
import decimal
import random
import sys
import uuid
from collections.abc import Callable

import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq

decimal.getcontext().prec = 80
rng = random.Random(1)


def word() -> str:
    return "".join(rng.choices('aaaaab é"\n', k=rng.choice([0, 1, 1, 2, 20])))


def value(kind: pa.DataType, nulls: float) -> object:
    if rng.random() < nulls or pa.types.is_null(kind):
        return None
    if pa.types.is_struct(kind):
        return {field.name: value(field.type, nulls * field.nullable) for field in kind}
    if pa.types.is_map(kind):
        return list({value(kind.key_type, 0): value(kind.item_type, nulls) for _ in range(rng.randrange(3))}.items())
    if pa.types.is_list(kind):
        return [value(kind.value_type, nulls) for _ in range(rng.choice([0, 1, 2, 5]))]
    if pa.types.is_integer(kind):
        bits = rng.getrandbits(rng.choice([2, kind.bit_width]))
        return bits - (1 << kind.bit_width - 1) * pa.types.is_signed_integer(kind)
    if pa.types.is_decimal(kind):
        limit = 10 ** rng.randint(1, kind.precision)
        return decimal.Decimal(rng.randrange(1 - limit, limit)).scaleb(-kind.scale)
    if pa.types.is_timestamp(kind):
        limit = {"ms": 6 * 10**13, "us": 6 * 10**16, "ns": 9 * 10**15}[kind.unit]
        return rng.randrange(-limit, limit) * (1000 if kind.unit == "ns" else 1)
    makers: dict[pa.DataType, Callable[[], object]] = {
        pa.bool_(): lambda: rng.random() < 0.9,
        pa.string(): word,
        pa.binary(): lambda: rng.randbytes(rng.randrange(4)),
        pa.binary(3): lambda: rng.randbytes(3),
        pa.uuid(): lambda: uuid.UUID(int=rng.getrandbits(128)).bytes,
        pa.date32(): lambda: datetime.date.fromordinal(rng.randint(1, 3_652_059)),
        pa.time32("ms"): lambda: rng.randrange(86_400_000),
        pa.time64("us"): lambda: rng.randrange(86_400_000_000),
    }
    return makers.get(kind, lambda: rng.choice([rng.random(), -0.0, 1e-7, 3.0, float("nan"), float("-inf")]))()


KINDS = {
    "flag": pa.bool_(), "i8": pa.int8(), "u16": pa.uint16(), "i32": pa.int32(), "u32": pa.uint32(), "i64": pa.int64(),
    "u64": pa.uint64(), "f16": pa.float16(), "f32": pa.float32(), "f64": pa.float64(), "text": pa.string(),
    "blob": pa.binary(), "fixed": pa.binary(3), "id": pa.uuid(), "d9": pa.decimal128(9, 2), "d18": pa.decimal128(18, 18),
    "d38": pa.decimal128(38, 0), "day": pa.date32(), "clock": pa.time32("ms"), "fine": pa.time64("us"),
    "ms": pa.timestamp("ms", "UTC"), "us": pa.timestamp("us"), "ns": pa.timestamp("ns", "UTC"), "none": pa.null(),
    "words": pa.list_(pa.string()), "grid": pa.list_(pa.list_(pa.int32())),
    "point": pa.struct([pa.field("x", pa.float64(), False), ("tag", pa.struct([("name", pa.string())]))]),
    "index": pa.map_(pa.string(), pa.list_(pa.struct([("n", pa.int64()), ("at", pa.timestamp("us", "UTC"))]))),
}


def table(rows: int, nulls: float) -> pa.Table:
    schema = pa.schema(pa.field(name, kind, nulls > 0 or pa.types.is_null(kind)) for name, kind in KINDS.items())
    return pa.table([pa.array([value(kind, nulls) for _ in range(rows)], kind) for kind in KINDS.values()], schema=schema)


def write(folder: str, large: bool) -> None:
    rows = 5000 if large else 24
    data = table(rows, 0.2)
    deltas = {"flag": "RLE", "text": "DELTA_BYTE_ARRAY", "blob": "DELTA_LENGTH_BYTE_ARRAY", "fixed": "DELTA_BYTE_ARRAY"}
    deltas |= {name: "DELTA_BINARY_PACKED" for name in ["i8", "i32", "u32", "i64", "u64", "day", "us", "grid.list.element.list.element"]}
    deltas |= {name: "BYTE_STREAM_SPLIT" for name in ["f16", "f32", "f64", "ms", "u16", "d38"]}
    ways: dict[str, dict[str, object]] = {
        "snappy": {"write_page_checksum": True},
        "brotli-deltas": {"compression": "brotli", "use_dictionary": False, "column_encoding": deltas, "data_page_version": "2.0"},
        "lz4-fallback": {"compression": "lz4", "dictionary_pagesize_limit": rows // 2, "write_batch_size": 7, "data_page_size": rows * 4},
        "zstd-int96": {"compression": "zstd", "use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True},
        "gzip-plain": {"compression": "gzip", "use_dictionary": False, "use_compliant_nested_type": False},
        "none-groups": {"compression": "none", "row_group_size": rows // 3, "data_page_version": "2.0"},
    }
    for name, options in ways.items():
        pq.write_table(data, f"{folder}/{name}.parquet", store_schema=False, **options)
    if not large:
        return
    pq.write_table(table(rows, 0), f"{folder}/required.parquet")
    pq.write_table(table(rows, 0.999), f"{folder}/sparse.parquet")
    common = data.drop_columns(["f16", "id"])
    polars.from_arrow(common.drop_columns(["index"])).write_parquet(f"{folder}/polars.parquet")
    for version in ["v1", "v2"]:
        duckdb.sql(f"copy (from common) to '{folder}/duckdb-{version}.parquet' (parquet_version {version})")


if __name__ == "__main__":
    write(sys.argv[1], len(sys.argv) > 2)
