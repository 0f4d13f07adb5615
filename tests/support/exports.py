"""An exported page or figure, as a test searches it."""

import base64
import gzip
import re


def unpacked(path):
    """What a page stores, or a figure without its font, whose bytes would spell a short word now and then."""
    text = path.read_text()
    if packed := re.search(r'data-hlo-viz-page="([^"]+)"', text):
        return gzip.decompress(base64.b64decode(packed[1])).decode()
    return re.sub(r"base64,[^)]*", "", text)
