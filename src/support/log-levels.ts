// Apart from the logger, so that parsing flags does not load it.
export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

const ignore = () => {};

/** For a command that shows its troubles itself, and should not pay for loading a logger. */
export const SILENT_LOG = { debug: ignore, info: ignore, warn: ignore, error: ignore };
