"""regex_work.py KIND FILE"""

import sys
import zlib
from pathlib import Path

import regex

PATTERNS = {
    "words": [r"\b\p{Lu}\w+on\b", r"(?i)\b(?:st|th)\w{3,}\s+\w+[.?]", r"(?<=, |\n)\w+", r"\b(\w+) \1\b"],
    "fields": [r'(?m)^(?P<client>\S+) \[(\d\d):[^]]*\] "POST (\S+)" 404 (\d+)$', r"\d+(?:\.\d+){2}\.2\d\d", r"/\w+on/"],
    "fuzzy": [r"(?:stonthonka){e<=1}"],
    "nested": [r'"GET (/\w+(?1)?)" 304', r"(?r)/\w*?(\w\w)\1\w*", r"(?:\d+[.:])++\d+(?=\])"],
}

text = Path(sys.argv[2]).read_text()
for pattern in PATTERNS[sys.argv[1]]:
    print(zlib.crc32(regex.sub(pattern, r"<\g<0>>", text).encode()))
