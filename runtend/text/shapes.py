"""What a line says, apart from all that differs from one run to the next."""

import zlib

from runtend.compat import possessive_re as re

_VARYING = re.compile(
    r"/(?:tmp|var/folders)/\S+|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)\b"
    r"|[-+]?[a-f]*+\d[\da-fx.:+-]*+|[\s\u2500-\u259f]+"
)


def shape_of(text: str) -> int:
    return zlib.crc32(_VARYING.sub("", text[:300]).encode(errors="replace"))
