"""The work that a scan does once for every file. It blocks, and in a large workspace `Workers` run it.

So it imports only the standard library, and its results are packed in bytes, which cost little to pass on.
"""

import os
import struct
import zlib
from binascii import hexlify, unhexlify
from collections.abc import Iterator
from itertools import compress, islice, repeat
from operator import itemgetter
from stat import S_ISDIR, S_ISLNK, S_ISREG

ROW = struct.Struct("IIqq")  # Of a file or a link: its mode, shared inode, size and stamp.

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


def shared_inode(found: os.stat_result) -> int:
    """0 unless the file has several names."""
    return found.st_ino % 0xFFFFFFFF + 1 if found.st_nlink > 1 else 0


def list_folders(folders: list[bytes], limit: int) -> list[Listing | None]:
    """None for one that cannot be read, or has over `limit` entries: what was missed would later seem new."""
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
        names, found = sorted(os.listdir(folder)), []
        if len(names) > limit:
            raise OSError("It has too many entries.")
        for name in names:
            try:  # By descriptor, the kernel need not walk the whole path for each.
                found.append(os.lstat(name, dir_fd=descriptor))
            except FileNotFoundError:
                found.append(_GONE)
        return names, found
    finally:
        os.close(descriptor)


def _pack(names: list[bytes], found: list[os.stat_result]) -> Listing:
    folders, pack = {}, ROW.pack
    for at in reversed([at for at, each in enumerate(found) if not S_ISREG(each.st_mode)]):
        if not S_ISLNK(found[at].st_mode):
            name, other = names.pop(at), found.pop(at)
            if S_ISDIR(other.st_mode):
                folders[name] = other.st_mode, other.st_ino
    rows = [pack(f.st_mode, f.st_nlink > 1 and shared_inode(f), f.st_size, stamp_of(f)) for f in found]
    return b"\0".join(names), b"".join(rows), folders


def read_index(index: bytes, written: int) -> Iterator[tuple[list[int], tuple[bytes, ...], tuple[int, ...]]]:
    """The stamps, object names and sizes of the files as git last saw them, in pieces that fit a cache.

    A file as young as the index may have changed again without its times showing it, so its stamp is 0.
    """
    import re  # Only here, since most workers would start slower for nothing.

    with open(index, "rb") as file:
        data = file.read()
    version, length = int.from_bytes(data[4:8]), int.from_bytes(data[8:12])
    entries = islice(re.compile(_PADDED if version < 4 else _COMPRESSED).finditer(data, 12), length)
    numbers = map(_NUMBERS.unpack_from, repeat(data), map(re.Match.start, entries))
    while piece := list(islice(numbers, 256)):
        stamps = [
            hash((ctime, modified * 10**9 + modified_ns, inode, size))
            if (ctime := changed * 10**9 + changed_ns) < written
            else 0
            for changed, changed_ns, modified, modified_ns, inode, size, _ in piece
        ]
        yield stamps, tuple(map(itemgetter(6), piece)), tuple(map(itemgetter(5), piece))


def share_objects(index: bytes, written: int, source: bytes, target: bytes) -> tuple[bytes, ...]:
    """Link into `target` the packs, and the loose objects that the index names.

    Returns the index's stamps and its object names. Then, for the objects whose size has yet to be checked,
    their names and lines with the sizes that they should have.
    """
    loose = set()
    for part in os.listdir(source):
        if len(part) == 2 or part == b"pack":
            os.makedirs(target + b"/" + part, exist_ok=True)
            for name in os.listdir(source + b"/" + part):
                if name.endswith((b".pack", b".idx")):
                    _link(source, target, b"/pack/" + name)
                elif len(name) == 38:
                    loose.add(unhexlify(part + name))
    pieces = [(b"",) * 4]
    for stamps, oids, sizes in read_index(index, written):
        unchecked = [
            oid not in loose or not _share_loose(source, target, oid, size)
            for oid, size in zip(oids, sizes, strict=True)
        ]
        expected = tuple(compress(sizes, unchecked))
        pieces.append(
            (
                struct.pack(f"{len(stamps)}q", *stamps),
                b"".join(oids),
                b"".join(compress(oids, unchecked)),
                b"%d\n" * len(expected) % expected,
            )
        )
    return tuple(map(b"".join, zip(*pieces, strict=True)))


def _share_loose(source: bytes, target: bytes, oid: bytes, size: int) -> bool:
    """Link it if it has that size. git would take twice as long to say, since it maps each into memory."""
    name, header = b"/%s/%s" % (hexlify(oid[:1]), hexlify(oid[1:])), b"blob %d\0" % size
    try:
        descriptor = os.open(source + name, os.O_RDONLY | os.O_NONBLOCK)
        try:
            start = zlib.decompressobj().decompress(os.read(descriptor, 512), len(header))
        finally:
            os.close(descriptor)
    except (OSError, zlib.error):
        return False
    return start == header and _link(source, target, name)


def _link(source: bytes, target: bytes, name: bytes) -> bool:
    """Whether the store now has it. That may be on another file system, or `git gc` may have been quicker."""
    try:
        os.link(source + name, target + name)
    except FileExistsError:
        return os.stat(target + name).st_size > 0  # A power cut can leave an empty file.
    except OSError:
        return False
    return True
