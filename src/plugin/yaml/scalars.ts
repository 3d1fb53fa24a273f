import type { ScalarTag } from 'yaml';

// What kubectl makes of an unquoted scalar. It is close to YAML 1.1, in which `0644` is octal and `no` is false. But
// `0o17` and `1e3` are numbers too, and dates and `12:30` are strings.

const NULL = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(0x[0-9a-f]+|0o?[0-7]+|0b[01]+)$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const MAY_BE_NUMBER = /^[-+.\d]/;

export function plainValue(text: string): string | number | boolean | null {
  if (NULL.test(text)) return null;
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  if (NOT_FINITE.test(text)) return Number(text.replace(/\.inf/i, 'Infinity'));
  return (MAY_BE_NUMBER.test(text) ? numberOf(text) : undefined) ?? text;
}

function numberOf(text: string): number | undefined {
  // After a leading dot, an underscore must stand between two digits. In other numbers it may stand anywhere.
  const bare = text.replace(text.startsWith('.') ? /(?<=\d)_(?=\d)/g : /_/g, '');
  // A binary number may have its sign after the prefix.
  const [, sign, digits] = INTEGER.exec(bare.replace(/^0b(?<sign>[-+])/, '$<sign>0b')) ?? [];
  const integer = digits ? Number(digits.replace(/^0(?=\d)/, '0o')) : Infinity;
  if (integer < 2 ** (sign ? 63 : 64)) return sign === '-' ? 0 - integer : integer;
  return DECIMAL.test(bare) && Number.isFinite(Number(bare)) ? Number(bare) : undefined;
}

const tag = (name: string, test: RegExp): ScalarTag => ({
  tag: `tag:yaml.org,2002:${name}`,
  default: true,
  test,
  resolve: plainValue,
});

/** On top of the failsafe schema, these read scalars as kubectl does. */
export const KUBECTL_TAGS: ScalarTag[] = [
  tag('null', NULL),
  tag('bool', TRUE),
  tag('bool', FALSE),
  tag('int', MAY_BE_NUMBER),
  tag('float', MAY_BE_NUMBER),
  { tag: 'tag:yaml.org,2002:binary', resolve: (text) => Buffer.from(text, 'base64').toString() },
];
