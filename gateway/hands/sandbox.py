"""The bubblewrap command line. It names what a command may see, so all else is absent."""

import shutil
import subprocess
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path

import structlog

from gateway.hands.place import real
from gateway.hands.settings import ShellSettings

PATH = "/usr/local/bin:/usr/bin:/bin"
MOST_PROCESSES = 1024  # Threads count too.

# Not all of /etc, where services keep their keys.
_FROM_ETC = (
    *("alternatives", "ld.so.cache", "passwd", "group", "localtime", "fonts", "mime.types"),
    *("resolv.conf", "hosts", "nsswitch.conf", "ssl/certs", "pki/tls/certs", "pki/ca-trust", "ca-certificates"),
)
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", *(f"/etc/{name}" for name in _FROM_ETC))
_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")

log = structlog.get_logger()


def find() -> str | None:
    """Bubblewrap's path, if it works here. Containers and some distributions forbid what it needs. It blocks."""
    program = shutil.which("bwrap") if sys.platform == "linux" else None
    return program if program and _works(program) else None


def confine(program: str, settings: ShellSettings, workspace: Path, scratch: Path, hide: Collection[Path]) -> list[str]:
    """What goes before a command. Its temporary files go to `scratch`, so that they take no memory."""
    hidden = [
        (place, Path(mount, place.relative_to(real(Path(mount)))))
        for place in sorted(hide)
        for mount in _SYSTEM
        if place.is_relative_to(real(Path(mount)))
        and place.exists()
        and not any(each in hide for each in place.parents)
    ]
    words = [*_base(program), *(["--share-net"] if settings.network else [])]
    for place, seen_at in hidden:
        words += ["--tmpfs", str(seen_at)] if place.is_dir() else ["--ro-bind", "/dev/null", str(seen_at)]
    words += ["--bind", str(scratch), "/tmp", "--bind", str(scratch), "/dev/shm"]
    words += ["--bind", str(workspace), str(workspace), "--chdir", str(workspace)]
    for folder in ("/", "/dev", *(str(seen_at) for place, seen_at in hidden if place.is_dir())):
        words += ["--remount-ro", folder]
    return [*words, *_limits(settings)]


def _base(program: str) -> list[str]:
    system = [word for folder in _SYSTEM for word in ("--ro-bind-try", folder, folder)]
    return [program, *_ISOLATION, *system, "--proc", "/proc", "--dev", "/dev"]


def _limits(settings: ShellSettings) -> list[str]:
    """On data, not on address space, of which Node and Go reserve far more than they use."""
    size = settings.megabytes << 20
    return ["prlimit", f"--data={size}", f"--fsize={size}", f"--nproc={MOST_PROCESSES}", "--core=0"]


@cache
def _works(program: str) -> bool:
    trial = [*_base(program), *_limits(ShellSettings()), "true"]
    try:
        done = subprocess.run(trial, env={"PATH": PATH}, capture_output=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        log.warning("no sandbox, so every command will ask", cause=type(error).__name__)
        return False
    if done.returncode:
        log.warning("no sandbox, so every command will ask", cause=done.stderr.decode(errors="replace").strip())
    return not done.returncode
