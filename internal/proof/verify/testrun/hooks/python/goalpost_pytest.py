"""A pytest plug-in that logs each test. PYTEST_DONT_REWRITE"""

import os

from goalpost_log import Log


def list_plugins(own):
    others = [p for p in os.environ.pop("PYTEST_PLUGINS", "").split(",") if p and p != __name__]
    if others + own:
        os.environ["PYTEST_PLUGINS"] = ",".join(others + own)


def install():
    list_plugins([__name__])


def pytest_addoption():
    from _pytest.assertion import rewrite

    list_plugins([])  # A child process may be unable to import this module.
    rewrite._read_pyc = lambda *args, **kwargs: None  # pytest's own cache can be stale too.


def pytest_sessionstart(session):
    options = session.config.option
    if not any(getattr(options, name, False) for name in ("collectonly", "showfixtures", "setupplan")):
        session.config.pluginmanager.register(Recorder(session))


class Recorder:
    def __init__(self, session):
        self.log = Log("pytest")
        self.session = session
        self.root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)
        self.asserted = {}
        self.finished = set()

    def write(self, event, report, **fields):
        file, _, name = report.nodeid.partition("::")
        crash = getattr(report.longrepr, "reprcrash", None)
        if crash and report.failed:
            fields.update(file=str(crash.path), line=crash.lineno, message=crash.message)
            if crash.message.startswith("assert "):
                fields["message"] = "AssertionError: " + crash.message
        elif report.failed:
            lines = str(report.longrepr).splitlines()
            fields["message"] = "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines)
        self.log.write(event, suite=os.path.join(self.root, file), name=name, **fields)

    def pytest_collectreport(self, report):
        if report.failed:
            self.write("broken", report)
        elif report.skipped:
            self.write("test", report, outcome="skipped")

    def pytest_runtest_makereport(self, item, call):
        # Kept because a hook can turn the report of a failed assertion into a pass.
        if call.excinfo and call.excinfo.errisinstance(AssertionError):
            self.asserted[item.nodeid] = call.excinfo.exconly()

    def pytest_runtest_logreport(self, report):
        if report.when == "teardown":
            self.finished.add(report.nodeid)
        asserted = self.asserted.pop(report.nodeid, "")
        expected_to_fail = hasattr(report, "wasxfail")
        if report.failed or (report.passed and asserted and not expected_to_fail):
            self.write("test", report, outcome="failed", message=asserted)
        elif report.skipped or expected_to_fail:
            if not hasattr(report, "context"):  # One skipped subtest does not skip its test.
                self.write("test", report, outcome="skipped")
        elif report.passed and report.when == "call":
            self.write("test", report, outcome="passed")

    def pytest_sessionfinish(self, exitstatus):
        # pytest.exit(returncode=0) ends a session in good order with tests left over.
        if exitstatus != 0 or len(self.finished) >= len({item.nodeid for item in self.session.items}):
            self.log.close()
