"""Throw-away Unix accounts. No account that was there before is touched."""

import os
import pwd
import secrets
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

PREFIX = "hlo-viz-test-"
SHARED_FOLDERS = [Path("/tmp"), Path("/var/tmp"), Path("/dev/shm")]


@dataclass
class Account:
    name: str
    password: str = field(repr=False)
    uid: int
    home: Path
    # Its number may once have been another's, who left these behind.
    older_files: set[Path] = field(repr=False)

    def temporary_files(self):
        """What the account has put at the top of the folders that everyone may write to."""
        return sorted(_shared_files_of(self.uid) - self.older_files)


def _shared_files_of(uid):
    owned = set()
    for folder in SHARED_FOLDERS:
        for path in folder.iterdir():
            try:
                if path.lstat().st_uid == uid:
                    owned.add(path)
            except FileNotFoundError:
                continue
    return owned


def _run(*command, input=None):
    done = subprocess.run(command, input=input, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} failed: {done.stderr}")


@contextmanager
def _account(name, *options):
    # useradd refuses a name that is taken, and then nothing is removed.
    _run("useradd", "--create-home", "--shell=/bin/bash", *options, name)
    with ExitStack() as cleanup:
        cleanup.callback(_run, "userdel", "--remove", name)
        entry = pwd.getpwnam(name)
        older_files = _shared_files_of(entry.pw_uid)
        account = Account(name, secrets.token_urlsafe(24), entry.pw_uid, Path(entry.pw_dir), older_files)
        cleanup.callback(_remove_temporary_files, account)
        _run("chpasswd", input=f"{name}:{account.password}")
        yield account


def _remove_temporary_files(account):
    for path in account.temporary_files():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


@dataclass
class Roster:
    group: str
    students: list[Account]
    # An account of the machine that is not in the group.
    outsider: Account


@contextmanager
def throw_away_roster(size):
    if os.geteuid() != 0:
        raise PermissionError(f"The hub needs root, to make and then remove Unix accounts named {PREFIX}*")
    group = PREFIX + secrets.token_hex(3)
    with ExitStack() as cleanup:
        _run("groupadd", group)
        cleanup.callback(_run, "groupdel", group)
        students = [cleanup.enter_context(_account(f"{group}-{n}", f"--groups={group}")) for n in range(size)]
        yield Roster(group, students, cleanup.enter_context(_account(f"{group}-out")))
