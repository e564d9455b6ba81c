// Copies the TAP that tape prints, which is often piped into a formatter.
'use strict';
const { appendFileSync } = require('fs');

exports.hook = () => {
  const { path } = require('./log.cjs').open('tap');
  const write = process.stdout.write;
  process.stdout.write = function (text, ...rest) {
    appendFileSync(path, text);
    return write.call(this, text, ...rest);
  };
};
