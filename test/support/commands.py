"""Runs the installed commands as a user would."""

import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
SCRIPTS = Path(sysconfig.get_path("scripts"))


def command(name, *arguments, stdin="", check=True, **options):
    """The finished process. No command may ever print a traceback."""
    argv = [SCRIPTS / name, *map(str, arguments)]
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def tf_opt(*arguments, **options):
    return command("tf-opt", *arguments, **options)


def refusal(*arguments, name="tf-opt", **options):
    """The error text of a command that must fail."""
    done = command(name, *arguments, check=False, **options)
    assert done.returncode != 0, done.stdout[:1000]
    return done.stderr
