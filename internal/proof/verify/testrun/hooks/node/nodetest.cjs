// Listens to node:test in the process that runs the tests. Adding a reporter instead would
// clash with the command's own.
'use strict';
const { existsSync, readFileSync } = require('fs');
const { basename } = require('path');
const { open, overhear, trace } = require('./log.cjs');

// Reports whether the top level of a module that the script imports is running now.
function loadingAnother(script) {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 100;
  const stack = String(new Error().stack);
  Error.stackTraceLimit = limit;
  const esm = /([^\n]*)\n\s+at ModuleJob\.run/.exec(stack);
  return /Module\.require/.test(stack) || Boolean(esm && !esm[1].includes(script ? basename(script) : '[eval'));
}

exports.hook = () => {
  const flags = process.execArgv.join(' ');
  const child = Boolean(process.env.NODE_TEST_CONTEXT);
  if (!child && process.execArgv.includes('--test') && !/isolation[= ]none/.test(flags)) return;
  const script = process.argv[1] || '';
  const isCheck = !script || /[._-](test|spec)\.\w+$|[\\/]test[^\\/]*$/.test(script) || script.startsWith(process.env.GOALPOST_GOAL_DIR);
  const names = [];
  let log, heard, failed, cutShort, uncaught;
  let waiting = 0;

  overhear(require('stream').Readable.prototype, (stream, event, test) => {
    if (typeof event !== 'string' || !event.startsWith('test:') || stream.constructor.name !== 'TestsStream') return;
    heard = true;
    log ||= open('nodetest');
    if (event === 'test:enqueue') waiting++;
    if (event === 'test:start') names.splice(test.nesting, names.length, test.name);
    if (event !== 'test:pass' && event !== 'test:fail') return;
    waiting--;
    const error = test.details?.error;
    const skipped = Boolean(test.skip || test.todo || test.expectFailure) || test.skip === '' || test.todo === '';
    if (test.details?.type === 'suite' && !skipped && (!error || error.failureType === 'subtestsFailed')) return;
    failed ||= error && !skipped;
    const outcome = skipped ? 'skipped' : error ? 'failed' : 'passed';
    const said = error?.failureType === 'subtestsFailed' ? '' : trace(error?.cause || error);
    log.test(child ? script : test.file || script, [...names.slice(0, test.nesting), test.name], outcome, said);
  });

  if (child) log = open('nodetest');
  const exit = process.exit;
  process.exit = function (...args) {
    // With --test-force-exit, the runner itself exits when it has finished.
    cutShort = !String(String(new Error().stack).split('\n')[2]).includes('node:internal/test_runner');
    if (isCheck && !heard && loadingAnother(script)) open('exit');
    return exit.apply(this, args);
  };
  process.on('uncaughtExceptionMonitor', (error) => (uncaught = error));
  process.on('exit', (code) => {
    if (!log) return;
    if (code !== 0 && !failed) log.broken(script, trace(uncaught));
    // To node --test, a script that declares no test is one test.
    const plain = !heard && !(existsSync(script) && readFileSync(script, 'utf8').includes('node:test'));
    if (plain && code === 0 && /test|spec/i.test(script.split(/[\\/]/).pop())) log.test(script, ['(the whole file)'], 'passed');
    if (!cutShort || (heard ? waiting <= 0 : plain)) log.end();
  });
};
