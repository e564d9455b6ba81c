// Listens to the events of Mocha's runner.
'use strict';
const { open, overhear, trace } = require('./log.cjs');
const outcomes = new Map([['pass', 'passed'], ['fail', 'failed'], ['pending', 'skipped']]);

exports.hook = () => {
  let runner, log;
  overhear(require('events').prototype, (emitter, event, test, error) => {
    if (!runner && event === 'start' && typeof emitter.runSuite === 'function') [runner, log] = [emitter, open('mocha')];
    if (emitter !== runner) return;
    if (event === 'end') log.end();
    if (outcomes.has(event)) log.test(test.file || '', test.titlePath(), outcomes.get(event), trace(error));
  });
};
