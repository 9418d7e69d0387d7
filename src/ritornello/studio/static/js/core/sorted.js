// Searching ascending lists of numbers.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** How many values are below `limit`, or how many items have such a `field`. */
export function countBelow(values, limit, field) {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((field ? values[middle][field] : values[middle]) < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The index of the span between two neighbouring `edges` that holds this value. */
export const spanOf = (edges, value) =>
  clamp(countBelow(edges, value + 1e-3) - 1, 0, edges.length - 2);

export function interpolate(xs, ys, x) {
  const i = spanOf(xs, x);
  return ys[i] + ((ys[i + 1] - ys[i]) * (x - xs[i])) / (xs[i + 1] - xs[i] || 1);
}

export function runningMaximum(values) {
  let most = -Infinity;
  return values.map((value) => (most = Math.max(most, value)));
}
