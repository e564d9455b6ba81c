"""Writes the event log that events.go reads."""

import os
from json import dumps

runs = 0


class Log:
    """One run of a test runner. Runs that its tests start are not recorded."""

    def __init__(self, runner):
        global runs
        runs += 1
        self.folder = os.environ.pop("GOALPOST_TEST_LOG", None)
        self.file = None
        if self.folder and os.access(self.folder, os.W_OK):
            name = "%d-%d.%s" % (os.getpid(), runs, runner)
            self.file = open(os.path.join(self.folder, name), "ab", buffering=0)

    def write(self, event, message="", **fields):
        if self.file:
            self.file.write(dumps(dict(fields, event=event, message=message[:4000])).encode() + b"\n")

    def close(self):
        if self.file:
            self.write("end")
            self.file.close()
            self.file = None
            os.environ["GOALPOST_TEST_LOG"] = self.folder
