"""What a check reads: the model's answer, or files of the workspace."""

import posixpath
import re
import stat
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from skillgauge.files import documents, globs
from skillgauge.kernel import Assertion, Check, File, Trace
from skillgauge_graders.assertions.keys import Keys, option, require_inside

NO_WAY_TO_WRITE = Check(None, "the model had no way to write a file")
_PICTURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)

MESSAGE_KEYS: Keys = {
    "message": option("string", "Read only the model's last message, or all of its turn as one.")
    | {"enum": ["last", "all"]}
}
GLOB_KEYS: Keys = {
    "glob": option("string", "With shell or plain, * stops at /. plain has no [] and {}.")
    | {"enum": list(globs.SYNTAXES)},
    "raw": option("boolean", "Take documents as bytes, and a path as it is unless `glob` is set."),
}
SOURCE_KEYS: Keys = {
    "file": option("string", "Look in this workspace file, or in any that this glob matches."),
    "if_exists": option("boolean", "A prohibition passes when there is no such file."),
    **GLOB_KEYS,
    **MESSAGE_KEYS,
}


def require_path(assertion: Assertion, path: str, key: str) -> None:
    require_inside(path, key)
    if "{" in path:
        globs.as_pattern(path, assertion.options.get("glob", "loose"))


def require_readable(assertion: Assertion) -> None:
    require_path(assertion, name := assertion.options.get("file", ""), "file")
    if not (assertion.options.get("raw") or documents.can_read(name)):
        raise ValueError(f"{name} cannot be read, since {documents.INSTALL}")


def answers(assertion: Assertion, trace: Trace) -> list[str]:
    """The output, and then each message that it is made of."""
    if assertion.options.get("message") == "last":
        return trace.last_turn()[-1:]
    if assertion.options.get("message") == "all":
        return [trace.output]
    return list(dict.fromkeys((trace.output, *trace.last_turn())))


def searched_texts(assertion: Assertion, trace: Trace) -> list[str] | Check:
    """The texts to look in, or the result if there are none."""
    if not (name := assertion.options.get("file")):
        return answers(assertion, trace)[:1]
    if trace.files is None:
        return NO_WAY_TO_WRITE
    files = {f.path: f for f in (trace.files if trace.workspace is None else trace.workspace)}
    found = list(filter(None, (followed(files, path) for path in matching(assertion, name, files))))
    if not found and not assertion.options.get("if_exists"):
        return Check(False, "there is no such file")
    if assertion.options.get("raw"):
        if any(_PICTURE.match(file.content) for file in found):
            return Check(None, f"{name} is a picture")
        return [file.content.decode("utf-8-sig", errors="replace") for file in found]
    texts: list[str] = []
    fault = None
    for file in found:
        try:
            texts.append(documents.text_of(file))
        except documents.FakeDocument as error:
            fault = Check(False, str(error))
        except documents.Unreadable as error:
            fault = Check(None, f"{name} cannot be read: {error}")
            if documents.is_document(file.path):  # Unlike a picture, it may hold the text.
                return fault
    return texts or fault or []


def matching(assertion: Assertion, glob: str, paths: Collection[str]) -> list[str]:
    """The path itself, or else those that it matches as a glob."""
    if (glob := str(PurePosixPath(glob))) in paths:
        return [glob]
    if assertion.options.get("raw") and "glob" not in assertion.options:
        is_content = "file" in assertion.options  # A folder exists, but has no content.
        return [] if is_content else [path for path in paths if path.startswith(f"{glob}/")]
    ours = (path for path in paths if not path.startswith(".git/") or glob.startswith(".git"))
    return globs.matching(glob, ours, assertion.options.get("glob", "loose"))


def leads_nowhere(link: File, workspace: Collection[File]) -> bool:
    """Whether the file is a link to something that the workspace does not have."""
    if not stat.S_ISLNK(link.mode) or (target := _target_of(link)).startswith(("/", "..")):
        return False
    return target != "." and not any(f"{file.path}/".startswith(f"{target}/") for file in workspace)


def _target_of(link: File) -> str:
    target = posixpath.join(posixpath.dirname(link.path), link.content.decode(errors="replace"))
    return posixpath.normpath(target)


def followed(files: Mapping[str, File], path: str) -> File | None:
    """The regular file at this path, following a link to another file of the workspace."""
    file = files.get(path)
    if file and stat.S_ISLNK(file.mode):
        file = files.get(_target_of(file))
    return None if file is None or stat.S_IFMT(file.mode) else file
