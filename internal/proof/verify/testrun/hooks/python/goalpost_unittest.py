"""Logs each test that unittest's text runner, or one built on it, runs."""

import os
import sys

from goalpost_log import Log

OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


def hooked(spec):
    """Returns the import spec of unittest.runner, changed to hook the module once it has loaded."""
    if spec:
        load = spec.loader.exec_module

        def load_and_hook(module):
            load(module)
            hook(module.TextTestRunner)

        spec.loader.exec_module = load_and_hook
    return spec


def hook(runner_class):
    run = runner_class.run

    def logged_run(runner, suite):
        log = Log("unittest")
        make_result = runner._makeResult
        runner._makeResult = lambda: watched(make_result(), log)
        try:
            result = run(runner, suite)
        finally:
            del runner._makeResult
        log.close()
        return result

    runner_class.run = logged_run


def watched(result, log):
    def watch(method, note):
        original = getattr(result, method)

        def call(*args, **kwargs):
            note(*args, **kwargs)
            return original(*args, **kwargs)

        setattr(result, method, call)

    for method, outcome in OUTCOMES.items():
        watch(method, lambda test, err=None, outcome=outcome, **_: write(log, test, outcome, err))
    watch("addSubTest", lambda test, subtest, err: write(log, test, "failed" if err else "passed", err))
    return result


def write(log, test, outcome, err):
    kind = type(test).__name__
    if kind == "_SubTest":
        return  # One skipped subtest does not skip its test.
    if kind == "_FailedTest":
        log.write("broken", suite=test._testMethodName, message=message(err))
        return
    suite, _, name = ("", "", test.id()) if kind == "_ErrorHolder" else test.id().rpartition(".")
    details = dict(place(test, err), message=message(err)) if outcome == "failed" else {}
    log.write("test", suite=suite, name=name, outcome=outcome, **details)


def message(err):
    from traceback import format_exception_only

    return "".join(format_exception_only(err[0], err[1])) if isinstance(err, tuple) else ""


def place(test, err):
    """Returns the innermost line of the test's own file in the traceback."""
    found = {}
    own_file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    trace = err[2] if err else None
    while trace:
        if trace.tb_frame.f_code.co_filename == own_file:
            found = dict(file=os.path.abspath(own_file), line=trace.tb_lineno)
        trace = trace.tb_next
    return found
