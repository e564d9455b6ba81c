// Jest hands its results to this module, as its results processor.
'use strict';
let log;

module.exports = (results) => {
  if (log) module.exports.record(log, results.testResults);
  return results;
};

module.exports.hook = () => {
  if (process.argv.some((arg) => /^(--(listTests|showConfig|clearCache|version|help|init|testResultsProcessor)|-[vh]$)/.test(arg))) return;
  log = require('./log.cjs').open('jest');
  process.argv.splice(2, 0, `--testResultsProcessor=${__filename}`);
};

// Logs results in either of Jest's shapes: in memory, or as JSON, which Vitest writes too.
module.exports.record = (log, files) => {
  for (const file of files) {
    const path = file.testFilePath || file.name;
    const tests = file.assertionResults || file.testResults;
    if (file.testExecError || (file.status === 'failed' && !tests.some((test) => test.status === 'failed'))) {
      log.broken(path, file.testExecError?.message || file.message || file.failureMessage);
    }
    for (const test of tests) {
      const counts = test.status === 'failed' || (test.status === 'passed' && !test.failing);
      const names = [...test.ancestorTitles.filter(Boolean), test.title];
      log.test(path, names, counts ? test.status : 'skipped', (test.failureMessages || [])[0]);
    }
  }
  log.end();
};
