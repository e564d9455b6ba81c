// Loaded by every Node process of a check. Hooks the test runner that the process is, if any.
'use strict';
// Deno loads it too, and may forbid reading the environment.
if (!globalThis.Deno && !globalThis.Bun && process.env.GOALPOST_TEST_LOG && require('worker_threads').isMainThread) {
  const script = (process.argv[1] || '').replace(/\\/g, '/');
  if (/\/(bin\/jest\.js|\.bin\/jest|react-scripts\/scripts\/test\.js)$/.test(script)) require('./jest.cjs').hook();
  else if (/\/(vitest\.mjs|\.bin\/vitest)$/.test(script)) require('./vitest.cjs').hook();
  else if (/\/\.?bin\/_?mocha(\.js)?$|\/mocha\/lib\/cli\/cli\.js$/.test(script)) require('./mocha.cjs').hook();
  else if (/\/\.?bin\/tape$/.test(script)) require('./tape.cjs').hook();
  else require('./nodetest.cjs').hook();
}
