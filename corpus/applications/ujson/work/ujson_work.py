"""ujson_work.py decode|encode FILE|records"""

import json
import random
import sys
import zlib
from pathlib import Path

import ujson

action, source = sys.argv[1:]
if source == "records":
    chance = random.Random(1)
    rows = [
        {"id": n, "name": f"né {n}", "at": [chance.random() for _ in range(4)], "ok": n % 3 == 0} for n in range(3000)
    ]
    text, rounds = json.dumps(rows), 80
else:
    text, rounds = Path(source).read_text(encoding="utf-8"), 200
value = ujson.loads(text)
for _ in range(rounds):
    if action == "decode":
        value = ujson.loads(text)
    else:
        text = ujson.dumps(value)
print(zlib.crc32(ujson.dumps(value).encode()), len(text))
