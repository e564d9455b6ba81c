// Writes the event log that events.go reads.
'use strict';
const { appendFileSync } = require('fs');
const { basename } = require('path');
const folder = process.env.GOALPOST_TEST_LOG;

const message = (trace) => String(trace || '').slice(0, 4000);

// Returns an error's stack, with the values that it compared if its message leaves them out.
exports.trace = (error) => {
  const stack = String(error?.stack || error?.message || error || '');
  const head = stack.split(/\n\s+at /)[0];
  const text = !error?.message || stack.includes(error.message) ? head : `${error.name}: ${error.message}`;
  if (error?.expected === undefined || error.actual === undefined) return text + stack.slice(head.length);
  const show = (value) => (typeof value === 'string' ? value : require('util').inspect(value, { depth: 5, breakLength: Infinity }));
  const [expected, actual] = [show(error.expected), show(error.actual)];
  const told = (error.code === 'ERR_ASSERTION' && error.generatedMessage) || (text.includes(expected) && text.includes(actual));
  return text + (told ? '' : `\nExpected: ${expected}\nReceived: ${actual}`) + stack.slice(head.length);
};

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
    broken: (suite, trace) => write({ event: 'broken', suite, message: message(trace) }),
    // trace is a failure's message and stack, in which the test's own file is looked for.
    test(suite, names, outcome, trace = '') {
      let name = names.join(' > ');
      const count = (seen.get(suite + name) || 0) + 1;
      seen.set(suite + name, count);
      if (count > 1) name += ` #${count}`;
      const line = parseInt(trace.split(`${basename(suite)}:`)[1], 10) || 0;
      write({ event: 'test', suite, name, outcome, file: suite, line, message: message(trace) });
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
