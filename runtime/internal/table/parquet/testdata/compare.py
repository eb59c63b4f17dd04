"""compare.py PARQUET JSON ...: fails unless pyarrow reads from each file the rows in the JSON lines."""

import base64
import datetime
import decimal
import json
import math
import struct
import sys
import uuid

import pyarrow as pa
import pyarrow.parquet as pq

NANOS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def clock(nanos: int) -> str:
    seconds, fraction = divmod(nanos, 10**9)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}" + f".{fraction:09}".rstrip("0").rstrip(".")


def day(days: int) -> str:
    return (datetime.date(1970, 1, 1) + datetime.timedelta(days)).isoformat()


def same(value: pa.Scalar, ours: object) -> bool:
    kind = value.type
    if not value.is_valid or ours is None:
        return not value.is_valid and ours is None
    if isinstance(kind, pa.UuidType):
        return value.as_py() == uuid.UUID(ours)
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_dictionary(kind):
        return same(value.value, ours)
    if pa.types.is_struct(kind):
        return list(value.keys()) == list(ours) and all(same(value[name], ours[name]) for name in ours)
    if pa.types.is_map(kind):
        textual = pa.types.is_string(kind.key_type) or pa.types.is_large_string(kind.key_type)
        return len(value) == len(ours) and all(
            same(pair[0], key if textual else json.loads(key)) and same(pair[1], item)
            for pair, (key, item) in zip(value.values, ours.items())
        )
    if pa.types.is_nested(kind):
        return len(value) == len(ours) and all(map(same, value, ours))
    if pa.types.is_timestamp(kind):
        days, nanos = divmod(value.value * NANOS[kind.unit], 86400 * 10**9)
        return ours == f"{day(days)}T{clock(nanos)}Z"
    if pa.types.is_time(kind):
        return ours == clock(value.value * NANOS[kind.unit])
    if pa.types.is_date(kind):
        return ours == day(value.value)
    theirs = value.as_py()
    if pa.types.is_floating(kind):
        code = "d" if kind.bit_width == 64 else "f"
        return ours == "NaN" if math.isnan(theirs) else struct.pack(code, theirs) == struct.pack(code, float(ours))
    if isinstance(theirs, bytes):
        return theirs == base64.b64decode(ours)
    return theirs == ours and (pa.types.is_decimal(kind) or type(theirs) is type(ours))


def differences(path: str, lines: str) -> list[str]:
    table = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", page_checksum_verification=True).read()
    with open(lines, encoding="utf-8", newline="\n") as file:
        rows = [json.loads(line, parse_float=decimal.Decimal) for line in file]
    if len(rows) != table.num_rows or (rows and list(rows[0]) != table.column_names):
        return [f"{path}: we read {len(rows)} rows, and pyarrow {table.num_rows} of {table.column_names}"]
    return [
        f"{path}: row {number}, {name}: we read {row[name]!r}, and pyarrow {value!r}"
        for name in table.column_names
        for number, (value, row) in enumerate(zip(table[name], rows))
        if not same(value, row[name])
    ][:3]


if __name__ == "__main__":
    sys.exit("\n".join(line for pair in zip(sys.argv[1::2], sys.argv[2::2]) for line in differences(*pair)) or None)
