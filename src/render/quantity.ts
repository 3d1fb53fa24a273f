const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
/** The power of ten of the finest unit, `n`. */
const NANO = -9;
const MAX_INT64 = 2n ** 63n - 1n;
/** A nano divided by an `Ei` has this many. Past them, rounding up asks only whether any digit is not 0. */
const DECISIVE_PLACES = 69;

/** digits × 10^exponent. The digits stay text, so that no exponent is ever multiplied out. */
interface Decimal {
  digits: string;
  exponent: number;
}

interface Spelling {
  /** Without leading zeros, but never empty. */
  whole: string;
  fraction: string;
}

/**
 * What Go's resource.Quantity writes after reading this value from JSON: `0.5` becomes `500m`, `1024Mi` becomes `1Gi`.
 * Its quirks are kept, since they are hashed. Text that Go cannot read comes back as it is.
 */
export function canonicalQuantity(quantity: string | number): string {
  const text = String(quantity);
  const match = QUANTITY.exec(text);
  if (!match) return text;
  const [, sign, whole = '', fraction = '', binarySuffix, decimalSuffix = '', exponent] = match;
  const spelling = { whole: whole.replace(/^0+/, '') || '0', fraction };

  let magnitude: string | undefined;
  if (binarySuffix) magnitude = respellBinary(spelling, BINARY_SUFFIXES.indexOf(binarySuffix));
  else if (exponent) magnitude = respellScientific(spelling, BigInt(exponent));
  else magnitude = respellDecimal(spelling, NANO + 3 * DECIMAL_SUFFIXES.indexOf(decimalSuffix), siSuffix);

  if (magnitude === undefined) return text;
  return sign === '-' && magnitude !== '0' ? `-${magnitude}` : magnitude;
}

// The three respell functions return undefined where Go keeps the user's own text. It does so whenever a quick look
// suggests that the text is canonical already, which lets `1.500`, `+1` and `007Mi` through.

function respellScientific(spelling: Spelling, exponent: bigint): string | undefined {
  if (BigInt.asIntN(64, exponent) !== exponent) return undefined;
  // Go reads the exponent as 64 bits and keeps the low 32.
  return respellDecimal(spelling, Number(BigInt.asIntN(32, exponent)), (power) => (power === 0 ? '' : `e${power}`));
}

function respellDecimal({ whole, fraction }: Spelling, power: number, suffixOf: (power: number) => string) {
  const digits = whole + fraction;
  const exponent = power - fraction.length;
  const looksCanonical =
    digits.length <= 18 && exponent >= NANO && exponent % 3 === 0 && whole !== '0' && !digits.endsWith('000');
  return looksCanonical ? undefined : formatDecimal(roundUpToNano({ digits, exponent }), suffixOf);
}

function respellBinary({ whole, fraction }: Spelling, powerOf1024: number): string | undefined {
  const looksCanonical = fraction === '' && whole.length + 3 * powerOf1024 <= 14 && Number(whole) % 8 !== 0;
  if (looksCanonical) return undefined;

  // Arithmetic on very many digits is slow, and the result does not depend on them.
  if (whole.length > String(MAX_INT64).length) return String(MAX_INT64);
  const places = fraction.slice(0, DECISIVE_PLACES) + (/[1-9]/.test(fraction.slice(DECISIVE_PLACES)) ? '1' : '');
  const scaled = BigInt(whole + places) << BigInt(10 * powerOf1024);
  const amount = roundUpToNano({ digits: String(scaled), exponent: -places.length });
  const nanos = BigInt(amount.digits) * 10n ** BigInt(amount.exponent - NANO);
  const nanosPerUnit = 10n ** BigInt(-NANO);
  if (nanos > MAX_INT64 * nanosPerUnit) return String(MAX_INT64);
  if (nanos < 1024n * nanosPerUnit || nanos % nanosPerUnit !== 0n) return formatDecimal(amount, siSuffix);

  let units = nanos / nanosPerUnit;
  let power = 0;
  for (; units % 1024n === 0n; power++) units /= 1024n;
  return `${units}${BINARY_SUFFIXES[power]}`;
}

function roundUpToNano({ digits, exponent }: Decimal): Decimal {
  if (exponent >= NANO) return { digits, exponent };
  const keep = Math.max(0, digits.length - (NANO - exponent));
  const carry = /[1-9]/.test(digits.slice(keep)) ? 1n : 0n;
  return { digits: String(BigInt(digits.slice(0, keep)) + carry), exponent: NANO };
}

/** A whole number with the largest exponent that is a multiple of three. */
function formatDecimal({ digits, exponent }: Decimal, suffixOf: (power: number) => string): string {
  const start = digits.search(/[1-9]/);
  if (start < 0) return '0';
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  const power = exponent + digits.length - end;
  const padding = ((power % 3) + 3) % 3;
  return digits.slice(start, end) + '0'.repeat(padding) + suffixOf(power - padding);
}

/** Past `E` Go has no suffix and writes none, so `1000E` becomes `1`. */
function siSuffix(power: number): string {
  return DECIMAL_SUFFIXES[(power - NANO) / 3] ?? '';
}
