// What the scripted model does to testdata/editor/shop.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call, type Step } from "./model";

export const objective = "Cart totals respect quantities and come out in whole cents.";

/** A whole drafting turn. */
export const propose: Step[] = [
  call("goal_criteria", {
    criteria: [
      { id: "quantity", title: "Each line counts once per unit", check: "node --test subtotal.test.js" },
      { id: "cents", title: "Discounts give whole cents", check: "node --test discount.test.js" },
    ],
  }),
];

export const readCart = call("read", { path: "cart.js" });

export const mendQuantity = call("edit", { path: "cart.js", old: "sum + line.price,", new: "sum + line.price * line.quantity," });

export const mendCents = call("edit", {
  path: "cart.js",
  old: "amount - (amount * percent) / 100",
  new: "Math.round(amount - (amount * percent) / 100)",
});

/** A model request that is never answered, which keeps a goal working. */
export const forever: Step = { hold: "never", text: "Unreachable." };

export function cart(project: string): string {
  return readFileSync(join(project, "cart.js"), "utf8");
}
