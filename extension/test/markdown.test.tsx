import assert from "node:assert/strict";
import { test } from "node:test";
import { render } from "preact-render-to-string";
import { Markdown } from "../src/webview/Markdown";
import { Report } from "../src/webview/Report";

const html = (text: string): string => render(<Markdown text={text} />).replace(/^<div class="markdown">|<\/div>$/g, "");

test("ordinary Markdown is drawn", () => {
  assert.equal(html("# A\n\n3. **b** `c`\n4. d"), '<h1>A</h1><ol start="3"><li><strong>b</strong> <code>c</code></li><li>d</li></ol>');
  assert.match(html("| a |\n|--:|\n| b |"), /<td style="text-align:right">b<\/td>/);
  assert.match(html("```js\nstill stream"), /<pre>still stream<\/pre>/);
});

test("HTML stays text", () => {
  for (const text of ["<script>x()</script>", '<img src=x onerror="x()">', "<iframe src=x>", "<!-- x -->", "&lt;b&gt;"]) {
    assert.match(html(text), /^<p>&lt;[^<]*<\/p>$/);
  }
});

test("only web links are anchors", () => {
  assert.match(html("[docs](https://example.com/a)"), /<a href="https:\/\/example.com\/a"/);
  for (const url of [
    "command:workbench.action.quit",
    "CoMmAnD:x",
    "command&#58;x",
    "javascript:x",
    "vscode://x/y",
    "file:///etc/passwd",
    "data:text/html,x",
    "//host/x",
    "%5C%5Chost%5Cx",
    "/%5Chost/x",
  ]) {
    for (const text of [`[run](${url})`, `<${url}>`, `[run][1]\n\n[1]: ${url}`]) assert.doesNotMatch(html(text), /<a|<button/, text);
  }
  assert.equal(html("[run](command:x)"), "<p>[run](command:x)</p>");
});

test("a link to a path opens a file, and an image is never fetched", () => {
  assert.match(html("[here](src/a%20b.go#L3)"), /<button [^>]*title="src\/a b.go"/);
  assert.match(html("[here](/shop/cart.js:4)"), /<button [^>]*title="\/shop\/cart.js"/);
  assert.doesNotMatch(html("![pixel](https://example.com/p.png)"), /<img/);
});

test("a report's details are folded away", () => {
  const drawn = render(<Report text={"# Paused\n\n<details><summary>Details</summary>\n\n## Checks\n\n</details>\n"} />);
  assert.match(drawn, /<h1>Paused<\/h1>.*aria-expanded="false"><span>Details/);
  assert.doesNotMatch(drawn, /Checks|&lt;/);
});
