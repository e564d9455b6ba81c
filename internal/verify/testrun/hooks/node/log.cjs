// Writes the event log that events.go reads.
'use strict';
const { appendFileSync } = require('fs');
const { basename } = require('path');
const folder = process.env.GOALPOST_TEST_LOG;

// Starts the log of one run. Runs that its tests start are not recorded.
exports.open = (runner) => {
  delete process.env.GOALPOST_TEST_LOG;
  const path = `${folder}/${process.pid}.${runner}`;
  const append = (text) => {
    try {
      appendFileSync(path, text);
    } catch {
      // The run goes on without a list of tests.
    }
  };
  const write = (event) => append(JSON.stringify(event) + '\n');
  const seen = new Map();
  append('');
  return {
    path,
    end: () => write({ event: 'end' }),
    broken: (suite) => write({ event: 'broken', suite }),
    // trace is a failure's message and stack, in which the test's own file is looked for.
    test(suite, names, outcome, trace = '') {
      let name = names.join(' > ');
      const count = (seen.get(suite + name) || 0) + 1;
      seen.set(suite + name, count);
      if (count > 1) name += ` #${count}`;
      const line = parseInt(trace.split(`${basename(suite)}:`)[1], 10) || 0;
      write({ event: 'test', suite, name, outcome, file: suite, line, message: trace.split(/\n\s+at /)[0].slice(0, 300) });
    },
  };
};

// Calls listen(emitter, name, ...args) before each event of a class whose instances cannot be reached.
exports.overhear = (prototype, listen) => {
  const own = Object.hasOwn(prototype, 'emit') && prototype.emit;
  Object.defineProperty(prototype, 'emit', {
    configurable: true,
    writable: true,
    value(...args) {
      listen(this, ...args);
      return (own || Object.getPrototypeOf(prototype).emit).apply(this, args);
    },
  });
};
