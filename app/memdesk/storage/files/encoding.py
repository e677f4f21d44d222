"""Reading text in the encoding it was saved in, and saving it back the same way."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_DECODED_LETTER = re.compile("[\x80-\ud7ff\ue000-\U0010ffff]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Encoding:
    codec: str = "utf-8"
    bom: bytes = b""

    @property
    def label(self) -> str:
        return "Windows-1252" if self.codec == "cp1252" else self.codec.upper()

    def replace_lacking(self, text: str, spell: Callable[[str], str]) -> str:
        """Spell each letter that this encoding cannot hold in some other way."""
        if self.codec != "cp1252":
            return text
        return _DECODED_LETTER.sub(
            lambda found: found[0] if found[0].encode("cp1252", "ignore") else spell(found[0]), text
        )

    @property
    def _errors(self) -> str:
        return "surrogateescape" if self.codec in ("utf-8", "cp1252") else "surrogatepass"

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self._errors)

    def decode(self, data: bytes) -> str:
        return data[len(self.bom) :].decode(self.codec, self._errors)


def decode(data: bytes) -> tuple[str, Encoding]:
    """The text, and an encoding that gives exactly these bytes back. Raises ValueError, naming the cause."""
    encoding = _marked(data)
    try:
        text = encoding.decode(data) if encoding else data.decode()
    except UnicodeDecodeError as error:
        if encoding:
            raise ValueError(f"is damaged or half written: byte {error.start} is not {encoding.label}") from error
        encoding = _guess(data)
        text = encoding.decode(data)
    sample = text[:4096]
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 20):
        raise ValueError("is not a text file: it holds binary data")
    return text, encoding or Encoding()


def encode_readably(text: str, encoding: Encoding) -> bytes:
    """Bytes that `decode` reads as this text again. Raises ValueError, naming the cause."""
    try:
        data = encoding.encode(text)
    except UnicodeEncodeError as error:
        letter = ascii(text[error.start]) if error.encoding == "utf-8" else text[error.start]
        raise ValueError(
            f"is saved as {encoding.label}, which has no “{letter}”. "
            "Leave that character out, or save the file as UTF-8 first"
        ) from error
    try:
        read, read_as = decode(data)
    except ValueError as error:
        raise ValueError("would no longer read as a text file. Leave out the control characters") from error
    # A stray byte that the file already had stood for no letter, so it may read as one now.
    if read == text or read == _STRAY_BYTE.sub(lambda stray: read[stray.start() : stray.end()], text):
        return data
    if read_as.bom and not encoding.bom:
        raise ValueError(f"would start with {text[0]!a}, which reads as a byte order mark. Leave that character out")
    advice = "Leave out the unusual characters, or save the file as valid UTF-8 first"
    raise ValueError(f"would read back as other text, in {read_as.label}. {advice}")


def _marked(data: bytes) -> Encoding | None:
    for bom, codec in _BOMS:
        if data.startswith(bom):
            return Encoding(codec, bom)
    even, odd = data[0:512:2], data[1:512:2]
    if odd.count(0) * 2 > len(odd) and even.count(0) * 8 < len(even):
        return Encoding("utf-16-le")
    if even.count(0) * 2 > len(even) and odd.count(0) * 8 < len(odd):
        return Encoding("utf-16-be")
    return None


def _guess(data: bytes) -> Encoding:
    # UTF-8 with a stray or cut-off byte is still UTF-8. Western text almost never forms a valid sequence by chance.
    text = data.decode("utf-8", "surrogateescape")
    mostly_utf8 = len(_DECODED_LETTER.findall(text)) * 3 >= len(_STRAY_BYTE.findall(text))
    return Encoding() if mostly_utf8 else Encoding("cp1252")
