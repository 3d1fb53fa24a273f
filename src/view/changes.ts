import { ANNOTATION, DEFAULT_GROUP, ENV, LABEL } from '../api/names.ts';
import type { BuildTemplates } from '../render/revision.ts';
import { isMap } from '../support/json.ts';

/** One field in which two builds' pod templates differ. A side is absent where that build lacks the field. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
  /** Set when the two are stand-ins for the values of a variable. */
  isHidden?: boolean;
}

/** These differ between any two builds, and so say nothing. */
const BOOKKEEPING = [`.${LABEL.buildID}`, `.${ANNOTATION.templateHash}`, `.env[${ENV.buildID}].value`];
const HIDDEN = '••••••';

interface Field {
  text: string;
  isVariable: boolean;
}

export function changesBetween(from: BuildTemplates, to: BuildTemplates, showsVariables: boolean): Change[] {
  const [before, after] = [fieldsOf(from), fieldsOf(to)];
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((path) => {
    const [old, fresh] = [before.get(path), after.get(path)];
    if (old?.text === fresh?.text || BOOKKEEPING.some((ending) => path.endsWith(ending))) return [];
    const isHidden = !showsVariables && !!(old?.isVariable || fresh?.isVariable);
    const shown = (field: Field | undefined) => field && (isHidden ? HIDDEN : field.text);
    return { path, before: shown(old), after: shown(fresh), isHidden };
  });
}

function fieldsOf(templates: BuildTemplates): Map<string, Field> {
  const fields = new Map<string, Field>();
  const visit = (value: unknown, path: string, isInEnv: boolean, key = ''): void => {
    if (isMap(value)) {
      for (const [name, inner] of Object.entries(value))
        visit(inner, `${path}.${name}`, isInEnv || name === 'env', name);
    } else if (Array.isArray(value) && value.some(isMap)) {
      for (const [label, item] of labelled(value)) visit(item, `${path}[${label}]`, isInEnv);
    } else {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      fields.set(path.replace(/^\./, ''), { text, isVariable: isInEnv && key === 'value' });
    }
  };
  for (const [group, template] of templates) visit(template, group === DEFAULT_GROUP ? '' : group, false);
  return fields;
}

/** Items go by their names, so that adding one does not make all later ones differ. */
function labelled(items: unknown[]): [string, unknown][] {
  const names = items.map((item) => (isMap(item) ? item.name : undefined));
  return items.map((item, index) => {
    const name = names[index];
    if (!isMap(item) || typeof name !== 'string' || names.lastIndexOf(name) !== index) return [String(index), item];
    const { name: _, ...rest } = item;
    return [name, Object.keys(rest).length > 0 ? rest : name];
  });
}
