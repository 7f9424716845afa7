// Arithmetic and spelling that must agree with Python's to the last digit.

/** Round a number from 0 to 2 ** 52, with halves to the even side. Math.round takes them up. */
const roundHalfEven = (value) => value + 2 ** 52 - 2 ** 52;

function fixed(value, digits = 4) {
  const size = Math.abs(value);
  const exactHalf = (size * 2 ** (digits + 1)) % 2 === 1;
  const rounded = exactHalf ? roundHalfEven(size * 10 ** digits) / 10 ** digits : size;
  const text = rounded.toFixed(digits);
  return value < 0 && Number(text) ? `-${text}` : text;
}

const signed = (value, digits) =>
  fixed(value, digits)
    .replace(/^(?!-)/, "+")
    .replace("-", "−");
const alphaText = (alpha) => String(Number(fixed(alpha, 3)));
const count = (number) => number.toLocaleString("en-US");
const queriesText = (number) => (number === 1 ? "1 query" : `${count(number)} queries`);

/** Add in NumPy's pairwise order: a mean such as 0.61875 prints by its last bit. */
function sum(values, from = 0, size = values.length) {
  if (size > 128) {
    const half = (size >> 4) << 3;
    return sum(values, from, half) + sum(values, from + half, size - half);
  }
  const lanes = [0, 0, 0, 0, 0, 0, 0, 0];
  let index = 0;
  for (; index < size - (size % 8); index++) lanes[index % 8] += values[from + index];
  const [a, b, c, d, e, f, g, h] = lanes;
  let total = a + b + (c + d) + (e + f + (g + h));
  for (; index < size; index++) total += values[from + index];
  return total;
}

const mean = (values) => sum(values) / values.length;
const range = (length, from = 0) => Array.from({ length }, (_, index) => from + index);

/** Python's order of strings. JavaScript's own puts an emoji before a full-width letter. */
function byCodePoint(first, second) {
  const shared = Math.min(first.length, second.length);
  for (let index = 0; index < shared; index++) {
    const difference = first.codePointAt(index) - second.codePointAt(index);
    if (difference) return difference;
  }
  return first.length - second.length;
}
