import { spawn } from 'node:child_process';

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer' };

/** Does not wait, since an opener may last as long as the browser does. `onFailure` is called if there is none. */
export function openInBrowser(url: string, onFailure: () => void): void {
  const opener = process.env.BROWSER || OPENERS[process.platform] || 'xdg-open';
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', onFailure)
    .on('exit', (code) => code !== 0 && process.platform !== 'win32' && onFailure())
    .unref();
}
