// Amounts are in cents.

export function subtotal(lines) {
  return lines.reduce((sum, line) => sum + line.price, 0);
}

export function discounted(amount, percent) {
  return amount - (amount * percent) / 100;
}

export function total(lines, percent = 0) {
  return discounted(subtotal(lines), percent);
}
