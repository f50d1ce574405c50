"""The work that a scan does once for every file. It blocks, and in a large workspace `Workers` run it.

So it imports only the standard library, and its results are packed in bytes, which cost little to pass on.
"""

import os
import struct
import zlib
from binascii import hexlify, unhexlify
from itertools import compress, count, islice, repeat
from stat import S_IFLNK, S_IFMT, S_IFREG, S_ISDIR

ROW = struct.Struct("IIqq")  # Of a file or a link: its mode, number of names, size and stamp.

# The names of a folder's files, sorted and joined by NULs; their rows; and each subfolder's mode and inode.
Listing = tuple[bytes, bytes, dict[bytes, tuple[int, int]]]

_GONE = os.stat_result([0] * 10)
# An entry of git's index (see gitformat-index(5)) is 60 bytes of numbers, 2 or 4 of flags, and a path.
# That is padded with NULs to a multiple of 8, or from version 4 on given by how it differs from the last.
_PADDED = rb"(?s).{60}(?:[\x40-\x7f\xc0-\xff].{10}|...)(?:[^\0].{7})*+.?"
_COMPRESSED = rb"(?s).{60}(?:[\x40-\x7f\xc0-\xff]...|..)[\x80-\xff]*+.?[^\0]*+.?"
_NUMBERS = struct.Struct(">4I4xI12xI20s")  # Two times, the inode, the size and the object's name.


def stamp_of(found: os.stat_result) -> int:
    """Of no more than git's index keeps, so that a file can be looked up there by its stamp."""
    return hash((found.st_ctime_ns, found.st_mtime_ns, found.st_ino & 0xFFFFFFFF, found.st_size))


def list_folders(folders: list[bytes], limit: int) -> list[Listing | None]:
    """At most `limit` entries of each. None if it cannot be read, which is not the same as being empty."""
    listings: list[Listing | None] = []
    for folder in folders:
        try:
            listings.append(_pack(*_look(folder, limit)))
        except FileNotFoundError:
            listings.append(_pack([], []))
        except OSError:
            listings.append(None)
    return listings


def _look(folder: bytes, limit: int) -> tuple[list[bytes], list[os.stat_result]]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        names, found = sorted(os.listdir(folder))[:limit], []
        for name in names:
            try:  # By descriptor, the kernel need not walk the whole path for each.
                found.append(os.lstat(name, dir_fd=descriptor))
            except FileNotFoundError:
                found.append(_GONE)
        return names, found
    finally:
        os.close(descriptor)


def _pack(names: list[bytes], found: list[os.stat_result]) -> Listing:
    is_file, pack = [S_IFMT(each.st_mode) in (S_IFREG, S_IFLNK) for each in found], ROW.pack
    rows = [pack(f.st_mode, f.st_nlink, f.st_size, stamp_of(f)) for f in compress(found, is_file)]
    mixed = () if all(is_file) else zip(names, found, strict=True)
    folders = {name: (each.st_mode, each.st_ino) for name, each in mixed if S_ISDIR(each.st_mode)}
    return b"\0".join(compress(names, is_file)), b"".join(rows), folders


def read_index(index: bytes, written: int) -> tuple[list[int], list[bytes], list[int]]:
    """The stamp, object name and size of each file as git last saw it.

    A file as young as the index may have changed again without its times showing it, so its stamp is 0.
    """
    import re  # Only here, since most workers would start slower for nothing.

    with open(index, "rb") as file:
        data = file.read()
    version, length = int.from_bytes(data[4:8]), int.from_bytes(data[8:12])
    entries = islice(re.compile(_PADDED if version < 4 else _COMPRESSED).finditer(data, 12), length)
    numbers = map(_NUMBERS.unpack_from, repeat(data), map(re.Match.start, entries))
    stamps, oids, sizes = [], [], []
    for changed, changed_ns, modified, modified_ns, inode, size, oid in numbers:
        ctime = changed * 10**9 + changed_ns
        stamps.append(hash((ctime, modified * 10**9 + modified_ns, inode, size)) if ctime < written else 0)
        oids.append(oid)
        sizes.append(size)
    return stamps, oids, sizes


def share_objects(index: bytes, written: int, source: bytes, target: bytes) -> tuple[bytes, ...]:
    """Link into `target` the packs, and the loose objects that the index names.

    Returns the index's stamps and its object names. Then, for the objects whose size has yet to be checked,
    lines with their names and lines with the sizes that they should have.
    """
    stamps, oids, sizes = read_index(index, written)
    loose = set()
    for part in os.listdir(source):
        if len(part) == 2 or part == b"pack":
            os.makedirs(target + b"/" + part, exist_ok=True)
            for name in os.listdir(source + b"/" + part):
                if name.endswith((b".pack", b".idx")):
                    _link(source, target, b"/pack/" + name)
                elif len(name) == 38:
                    loose.add(unhexlify(part + name))
    unchecked = [True] * len(oids)
    for at in compress(count(), map(loose.__contains__, oids)):
        name = b"/%s/%s" % (hexlify(oids[at][:1]), hexlify(oids[at][1:]))
        unchecked[at] = not _begins_with(source + name, b"blob %d\0" % sizes[at])
        _link(source, target, name)
    expected = tuple(compress(sizes, unchecked))
    return (
        struct.pack(f"{len(stamps)}q", *stamps),
        b"".join(oids),
        hexlify(b"".join(compress(oids, unchecked)), b"\n", 20),
        b"%d\n" * len(expected) % expected,
    )


def _link(source: bytes, target: bytes, name: bytes) -> None:
    try:
        os.link(source + name, target + name)
    except FileExistsError:
        return


def _begins_with(loose_object: bytes, header: bytes) -> bool:
    """git would take twice as long to tell, since it maps each one into memory."""
    descriptor = os.open(loose_object, os.O_RDONLY | os.O_NONBLOCK)
    try:
        return zlib.decompressobj().decompress(os.read(descriptor, 512), len(header)) == header
    except zlib.error:
        return False
    finally:
        os.close(descriptor)
