import assert from "node:assert/strict";
import { test } from "node:test";
import { discounted } from "./cart.js";

test("a discount gives whole cents", () => {
  assert.equal(discounted(999, 15), 849);
});
