import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonicalQuantity } from '../../../src/render/quantity.ts';

const SEEDED = { seed: 20_260_807, numRuns: 3000 };
const DECIMAL_POWERS = { n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_POWERS = { Ki: 10, Mi: 20, Gi: 30, Ti: 40 };

/** The amount in units of 10^-30, by plain arithmetic. */
function amountOf(quantity: string): bigint {
  const [, sign, whole, fraction = '', suffix = ''] = /^([+-]?)(\d*)(?:\.(\d*))?(.*)$/.exec(quantity) ?? [];
  const twos = BINARY_POWERS[suffix as keyof typeof BINARY_POWERS];
  const tens = twos ? 0 : (DECIMAL_POWERS[suffix as keyof typeof DECIMAL_POWERS] ?? Number(suffix.slice(1)));
  return BigInt(`${sign}${whole}${fraction}`) * 2n ** BigInt(twos ?? 0) * 10n ** BigInt(30 + tens - fraction.length);
}

const quantities = fc
  .tuple(
    fc.stringMatching(/^[+-]?[0-9]{1,5}(\.[0-9]{0,12})?$/),
    fc.oneof(
      fc.constantFrom('', 'n', 'u', 'm', 'k', 'M', 'G', 'T', 'P', 'Ki', 'Mi', 'Gi', 'Ti'),
      fc.integer({ min: -15, max: 30 }).map((power) => `e${power}`),
    ),
  )
  .map((parts) => parts.join(''));

describe('canonicalQuantity', () => {
  it.each([
    ['0.5', '500m'],
    ['.5', '500m'],
    ['1024Mi', '1Gi'],
    [2, '2'],
    [2000, '2k'],
    ['1000m', '1'],
    ['1.5Gi', '1536Mi'],
    ['0.5Ki', '512'],
    ['1.1Ki', '1126400m'],
    ['-0.0Gi', '0'],
    ['0.1n', '1n'],
    ['-0.1n', '-1n'],
    ['12E4', '120e3'],
    ['1000e-3', '1'],
    ['9Ei', '9223372036854775807'],
    ['1000E', '1'],
    ['10e4294967297', '100'],
  ])('writes %j as %s', (given, canonical) => {
    expect(canonicalQuantity(given)).toBe(canonical);
  });

  it.each(['1.500', '+1', '1.', '007Mi', '1E3', '1e+3', '100m'])('keeps the spelling %s, as Go does', (given) => {
    expect(canonicalQuantity(given)).toBe(given);
  });

  it.each(['1e1.5', '1e99999999999999999999', 'lots', ''])('returns %j, which Go cannot read, as it is', (given) => {
    expect(canonicalQuantity(given)).toBe(given);
  });

  it('does not multiply out an absurd exponent or choke on absurdly many digits', () => {
    expect(canonicalQuantity('1e2000000000')).toBe('100e1999999998');
    expect(canonicalQuantity('1e-2000000000')).toBe('1e-9');
    expect(canonicalQuantity(`1${'0'.repeat(300_000)}1Ki`)).toBe('9223372036854775807');
    expect(canonicalQuantity(`1.${'0'.repeat(300_000)}1`)).toBe('1000000001n');
    expect(canonicalQuantity(`${'1'.repeat(300_000)}x`)).toHaveLength(300_001);
  });

  it('keeps the amount, rounded away from zero to whole nanos', () => {
    const nano = amountOf('1n');
    fc.assert(
      fc.property(quantities, (given) => {
        const amount = amountOf(given);
        const roundedAway = amount < 0n ? amount - nano + 1n : amount + nano - 1n;
        expect(amountOf(canonicalQuantity(given))).toBe((roundedAway / nano) * nano);
      }),
      SEEDED,
    );
  });

  it('rounds a long fraction of a binary unit as if it had used every digit', () => {
    // Exactly so many nanos, as a fraction of an Ei, and then a tail.
    const tails = fc.stringMatching(/^0{0,40}[0-9]{0,3}$/);
    const property = fc.property(fc.bigInt(1n, 10n ** 12n), tails, (nanos, tail) => {
      const given = `0.${String(nanos * 5n ** 60n).padStart(69, '0')}${tail}Ei`;
      expect(amountOf(canonicalQuantity(given))).toBe((nanos + (Number(tail) > 0 ? 1n : 0n)) * amountOf('1n'));
    });
    fc.assert(property, { ...SEEDED, numRuns: 300 });
  });

  it('either keeps the text or writes a whole number with no needless sign or zeros', () => {
    fc.assert(
      fc.property(quantities, (given) => {
        const written = canonicalQuantity(given);
        if (written !== given) expect(written).toMatch(/^(0|-?[1-9]\d*([a-zA-Z]i?|e-?\d+)?)$/);
      }),
      SEEDED,
    );
  });
});
