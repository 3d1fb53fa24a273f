export type Path = (string | number)[];

/** Something about one field of one object. */
export interface Remark {
  severity: 'error' | 'warning';
  path: Path;
  message: string;
}

export interface Position {
  line: number;
  column: number;
}

export interface Finding extends Partial<Position> {
  file: string;
  severity: Remark['severity'];
  /** As `Kind/name`. */
  object?: string;
  field?: string;
  message: string;
}

export const errorAt = (path: Path, message: string): Remark => ({ severity: 'error', path, message });
export const warningAt = (path: Path, message: string): Remark => ({ severity: 'warning', path, message });

export function fieldOf(path: Path): string {
  const step = (key: Path[number]) => (typeof key === 'string' && /^[\w-]+$/.test(key) ? `.${key}` : `[${key}]`);
  return path.map(step).join('').replace(/^\./, '');
}

/** In the form that editors and CI systems link to the line. */
export function describeFinding({ file, line, column, severity, object, field, message }: Finding): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(':');
  return [place, severity, object, field, message].filter(Boolean).join(': ');
}
