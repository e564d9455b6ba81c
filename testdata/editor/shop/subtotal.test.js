import assert from "node:assert/strict";
import { test } from "node:test";
import { subtotal } from "./cart.js";

test("a line counts once for each unit", () => {
  assert.equal(subtotal([{ price: 250, quantity: 3 }]), 750);
});
