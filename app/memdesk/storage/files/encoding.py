"""Reading text in the encoding it was saved in, and saving it back the same way."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
# Few, because each is one more to mistake a text for. With Big5 or Windows-1251, "Ångström" and "3.9 Å" are misread.
LEGACY_ENCODINGS = {
    "cp1252": "Windows-1252",
    "cp932": "Shift JIS",
    "euc_jis_2004": "EUC-JP",
    "gb18030": "GB18030",
    "cp949": "EUC-KR",
}
# chardet's name for text with a byte order mark leaves out the byte order, which saving must keep.
_MARKS = {
    "utf-8": {codecs.BOM_UTF8: "utf-8"},
    "utf-16": {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"},
    "utf-32": {codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be"},
}
_NO_MATCH_CONFIDENCE = 0.1
_LARGEST_REMEMBERED = 100_000
_CONTROL = re.compile("[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_DECODED_LETTER = re.compile("[^\x00-\x7f\ud800-\udfff]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class Encoding:
    codec: str = "utf-8"
    bom: bytes = b""
    # False where chardet recognised no encoding, so that the bytes may not fit this one.
    is_recognised: bool = field(default=True, compare=False)

    @property
    def label(self) -> str:
        return LEGACY_ENCODINGS.get(self.codec, self.codec.upper())

    @property
    def is_unicode(self) -> bool:
        return self.codec not in LEGACY_ENCODINGS

    def replace_lacking(self, text: str, spell: Callable[[str], str]) -> str:
        """Spell each letter that this encoding cannot hold in some other way."""
        if self.is_unicode:
            return text
        return _DECODED_LETTER.sub(lambda found: found[0] if self._holds(found[0]) else spell(found[0]), text)

    def _holds(self, letter: str) -> bool:
        return letter.encode(self.codec, "ignore").decode(self.codec) == letter

    @property
    def _errors(self) -> str:
        return "surrogatepass" if self.codec.startswith(("utf-16", "utf-32")) else "surrogateescape"

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.codec, self._errors)

    def decode(self, data: bytes) -> str:
        return data[len(self.bom) :].decode(self.codec, self._errors)


def encoding_of(data: bytes) -> Encoding:
    """A small file is often read again unchanged, so its answer is remembered."""
    return _remembered(data) if len(data) < _LARGEST_REMEMBERED else _detected(data)


@lru_cache(16)
def _remembered(data: bytes) -> Encoding:
    return _detected(data)


def _detected(data: bytes) -> Encoding:
    import chardet  # slow to import, and the window's process reads no store

    found = chardet.detect(
        data,
        max_bytes=len(data) or 1,
        include_encodings=(*_UNICODE, *LEGACY_ENCODINGS),
        no_match_encoding="utf-8",
        compat_names=False,
    )
    # chardet names none for a note that starts like an image ("BMW") or that holds a terminal's colour codes.
    name = (found["encoding"] or "utf-8").removesuffix("-sig")
    # ASCII is saved as UTF-8, also where it quotes a web page that declares a charset.
    if name in ("ascii", *LEGACY_ENCODINGS) and data.isascii():
        return Encoding()
    for bom, codec in _MARKS.get(name, {}).items():
        if data.startswith(bom):
            return Encoding(codec, bom)
    return Encoding(name, is_recognised=bool(found["encoding"]) and found["confidence"] != _NO_MATCH_CONFIDENCE)


def decode(data: bytes) -> tuple[str, Encoding]:
    """The text and its encoding. Raises ValueError, naming the cause."""
    encoding = encoding_of(data)
    return text_in(data, encoding), encoding


def text_in(data: bytes, encoding: Encoding) -> str:
    """The bytes as text. Raises ValueError, naming the cause."""
    try:
        text = encoding.decode(data)
    except UnicodeDecodeError as error:
        raise ValueError(f"is damaged or half written: byte {error.start} is not {encoding.label}") from error
    sample = text[:4096]
    if len(_CONTROL.findall(sample)) > max(2, len(sample) // 20):
        raise ValueError("is not a text file: it holds binary data")
    return text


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
    advice = "Save the file as valid UTF-8 first, or leave out any unusual characters"
    raise ValueError(f"would read back as other text, in {read_as.label}. {advice}")
