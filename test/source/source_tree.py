# SPDX-License-Identifier: BSD-3-Clause
"""The project's own files, in a clone or in an unpacked archive."""

import os
import shutil
import subprocess
from pathlib import Path


def tracked_files(top):
    """Git's list, or None where there is no git or no repository."""
    if not (top / ".git").exists() or not shutil.which("git"):
        return None
    listing = subprocess.run(["git", "-C", top, "ls-files", "-z"], capture_output=True, text=True,
                             check=False)
    if listing.returncode:
        return None
    return [name for name in listing.stdout.split("\0") if (top / name).is_file()]


def files_on_disk(top):
    """All but hidden folders, caches and build folders. A user's own files may be among them."""
    found = []
    for folder, children, names in os.walk(top):
        children[:] = [child for child in children
                       if (child == ".ci" or not child.startswith((".", "build-", "__pycache__")))
                       and not Path(folder, child, "meson-private").exists()]
        found += [str(Path(folder, name).relative_to(top)) for name in names]
    return sorted(found)


def project_files(top):
    return tracked_files(top) or files_on_disk(top)


def write_tree(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)
