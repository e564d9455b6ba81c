// Adds Vitest's JSON reporter, and logs its report when the process ends.
'use strict';
const fs = require('fs');

exports.hook = () => {
  const args = process.argv.slice(2);
  if (args.some((arg) => /^(list|bench|init|json|--reporter=json|--version|--help|-[vh]|--outputFile(=.*|\.json.*)?)$/.test(arg))) return;
  const log = require('./log.cjs').open('vitest');
  const report = `${log.path}.json`;
  const added = [`--reporter=${__dirname}/vitest-values.mjs`, '--reporter=json', `--outputFile.json=${report}`];
  if (!args.some((arg) => arg.startsWith('--reporter'))) added.unshift('--reporter=default');
  process.argv.splice(args.includes('--') ? process.argv.indexOf('--') : process.argv.length, 0, ...added);

  // The reporter announces its file, which is no part of the command's own output.
  const write = process.stdout.write;
  process.stdout.write = function (text, ...rest) {
    return write.call(this, typeof text === 'string' && text.includes(report) ? '' : text, ...rest);
  };
  process.on('exit', () => {
    if (fs.existsSync(report)) require('./jest.cjs').record(log, JSON.parse(fs.readFileSync(report, 'utf8')).testResults);
  });
};
