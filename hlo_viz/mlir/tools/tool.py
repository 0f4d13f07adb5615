"""An outside program with mlir-opt's flags. It runs only when the user names it, and with no shell."""

import glob
import os
import re
import shutil
import signal
import subprocess
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...errors import HloVizError, LimitError
from ...ir.syntax import shorten
from ...options import advice, as_typed
from ..reading.limits import require_size
from .scratch import scratch_folder

ToolName = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
TIMEOUT = 60
INSTALL_ADVICE = 'the "mlir" extra brings iree-opt (pip install iree-base-compiler)'

_ERROR = re.compile(r"^(?:<stdin>:(\d+):(\d+): )?.*?\berror: (?:.*\berror: )?(.*)", re.M)
CRASH = re.compile(r"^(?:PLEASE submit a bug report|Please report issues to|Stack dump|LLVM ERROR).*", re.M)
_CAUSE = re.compile(r"^(?:LLVM ERROR|.*Assertion .* failed|UNREACHABLE).*", re.M)


class ToolRefusal(HloVizError):
    """The tool ended with an error of its own. `position` is the line and column of its input, if any."""

    def __init__(self, message: str, position: tuple[int, int] | None) -> None:
        super().__init__(message)
        self.position = position


class ToolCrash(HloVizError):
    """The tool died."""


@dataclass(frozen=True)
class Tool:
    """A program that was found, with its flags for every run and the time limit of one."""

    command: tuple[str, ...]
    seconds: float = TIMEOUT

    @property
    def name(self) -> str:
        return Path(self.command[0]).name

    def generic_text(self, program: str | bytes, *flags: str) -> str:
        """What the tool makes of a program, as the lifter reads it.

        It does not pass through jaxlib, whose dialects may be of another version.
        """
        flags = (*flags, "--mlir-print-op-generic")
        text = self.output(program, *flags, "--mlir-print-debuginfo", "--mlir-print-local-scope")
        if not text.startswith('"') or not text.rstrip().endswith(")"):
            raise HloVizError(f"{self.name} did not print a program, as mlir-opt would: {shorten(text)!r}")
        if "dense_resource<" in text:
            # Local scope leaves the resources out.
            text += "".join(self.output(program, *flags).partition("\n{-#\n")[1:])
        return text.replace('"<stdin>":', '"-":')

    def output(self, program: str | bytes, *flags: str) -> str:
        """What the tool prints for a program, with these flags."""
        # Files, and not pipes: some passes print, and a child of the tool could hold a pipe open.
        with scratch_folder() as folder:
            given, made, said = (folder / name for name in ("given", "made", "said"))
            given.write_bytes(program.encode() if isinstance(program, str) else program)
            made.touch()
            status = self._run([*flags, "--allow-unregistered-dialect", "-o", str(made)], given, said)
            if status:
                with said.open(errors="replace") as messages:
                    raise self._failure(status, messages.read(1_000_000))
            require_size(made.stat().st_size, f"what {self.name} printed")
            return made.read_text(encoding="utf-8", errors="replace")

    def _run(self, flags: list[str], given: Path, said: Path) -> int:
        with given.open("rb") as stdin, said.open("wb") as stderr:
            try:
                process = subprocess.Popen(
                    [*self.command, *flags],
                    stdin=stdin,
                    stdout=subprocess.DEVNULL,
                    stderr=stderr,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise HloVizError(f"can't start {self.command[0]}: {error}") from None
        try:
            return process.wait(self.seconds)
        except subprocess.TimeoutExpired:
            problem = f"{self.name} was stopped at the limit of {self.seconds:g} seconds"
            raise LimitError(problem + advice("; raise it with {}", timeout=...)) from None
        finally:
            if process.returncode is None:
                # A tool may be a script that starts the real program, as iree-opt is.
                if os.name == "posix":
                    os.killpg(process.pid, signal.SIGKILL)
                else:
                    process.kill()
                process.wait()

    def _failure(self, status: int, said: str) -> HloVizError:
        if status < 0 or CRASH.search(said):
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            return ToolCrash(f"{self.name} crashed ({how}){cause_of_crash(said)}")
        if error := _ERROR.search(said):
            return ToolRefusal(error[3], (int(error[1]), int(error[2])) if error[1] else None)
        reason = shorten(said.strip().partition("\n")[0], 300) or "it gave no reason"
        return ToolRefusal(f"exit status {status}: {reason}", None)


def cause_of_crash(said: str) -> str:
    """The line of a tool's messages that says why it crashed, after a colon. Empty if none does."""
    found = _CAUSE.search(said)
    return f": {shorten(found[0], 300)}" if found else ""


def find_tool(tool: ToolName, timeout: float = TIMEOUT) -> Tool:
    """Finds a program by its name or path. `tool` may be a list of that and flags for every run."""
    require_timeout(timeout)
    words = list(tool) if isinstance(tool, list | tuple) else [tool]
    if not words or not all(isinstance(word, str | os.PathLike) for word in words):
        raise HloVizError(f'a tool is the name or path of a program, such as "mlir-opt", not {tool!r}')
    name, *flags = map(str, words)
    # The extra's iree-opt lies beside this Python, whose folder need not be on the PATH.
    folders = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    if program := shutil.which(os.path.expanduser(name), path=folders):
        return Tool((os.path.abspath(program), *flags), timeout)
    if os.path.exists(name) and os.sep in name:
        raise HloVizError(f"the tool {name} is not a program that can be run")
    if " " in name:
        raise HloVizError(f"there is no program {name!r}. No shell reads the name, so it can't hold flags")
    # Debian adds the version to the name.
    pattern = f"{glob.escape(Path(name).name)}-[0-9]*"
    if versions := sorted(each.name for folder in os.get_exec_path() for each in Path(folder).glob(pattern)):
        raise HloVizError(f"there is no program {name}, but there is {versions[-1]}: name that one")
    place = "" if os.sep in name else " on the PATH"
    raise HloVizError(f"there is no program {name}{place}. If you have no mlir-opt, {INSTALL_ADVICE}")


def require_timeout(timeout: object) -> None:
    if not isinstance(timeout, int | float) or not 0 < timeout <= 1e6:
        wanted = "a number of seconds above 0 and up to a million"
        raise HloVizError(f"{as_typed('timeout')} is {wanted}, not {timeout!r}")
