"""Runs as Python starts: keeps project code from stale bytecode and hooks the test runners."""

import os
import sys
from importlib.machinery import PathFinder, SourceFileLoader

HERE = os.path.dirname(__file__)
ROOT = os.path.join(os.environ.get("GOALPOST_PROJECT_ROOT", HERE), "")
cached_code = SourceFileLoader.get_code
plain_import = SourceFileLoader.exec_module


def in_project(path):
    return os.path.abspath(path).startswith(ROOT) and "site-packages" not in path


def fresh_code(loader, name):
    # Cached bytecode is matched by size and whole seconds, so it can outlive an edit.
    path = loader.get_filename(name)
    if in_project(path):
        return loader.source_to_code(loader.get_data(path), path)
    return cached_code(loader, name)


def is_check(script):
    name = os.path.basename(script)
    is_test = name.startswith("test") or name.endswith("_test.py")
    return name in ("-c", "-", "") or is_test or script.startswith(os.environ.get("GOALPOST_GOAL_DIR", HERE))


def watched_import(loader, module):
    """Leaves a mark if importing project code ends the process, before the check has looked at it."""
    mark = os.path.join(os.environ.get("GOALPOST_TEST_LOG", ""), "%d-%d.exit" % (os.getpid(), id(module)))
    if not (in_project(loader.path) and os.access(os.path.dirname(mark), os.W_OK)):
        return plain_import(loader, module)
    open(mark, "w").close()
    try:
        plain_import(loader, module)
    except SystemExit as stop:
        mark = stop.code and mark
        raise
    finally:
        if mark and os.path.exists(mark):
            os.remove(mark)


class RunnerWatch:
    """Waits for a runner to be imported, so that other programs pay nothing."""

    def find_spec(self, name, path=None, target=None):
        if name == "_pytest" and "GOALPOST_TEST_LOG" in os.environ:
            import goalpost_pytest

            goalpost_pytest.install()
        if name != "unittest.runner":
            return None
        import goalpost_unittest

        return goalpost_unittest.hooked(PathFinder.find_spec(name, path))


def run_shadowed():
    """Runs the sitecustomize module that this one hides."""
    spec = PathFinder.find_spec("sitecustomize", [p for p in sys.path if p != HERE])
    if spec and spec.origin:
        module = type(sys)("sitecustomize")
        module.__file__ = spec.origin
        spec.loader.exec_module(module)


SourceFileLoader.get_code = fresh_code
if "GOALPOST_TEST_LOG" in os.environ:
    sys.meta_path.insert(0, RunnerWatch())
    if is_check(getattr(sys, "argv", ["unknown"])[0]):
        SourceFileLoader.exec_module = watched_import
run_shadowed()
