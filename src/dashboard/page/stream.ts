import { useEffect, useState } from 'preact/hooks';
import type { Live } from '../protocol.ts';
import { CallError, request } from './api.ts';
import { setClusterTime } from './clock.tsx';

/** The server sends a heartbeat several times within this. */
const SILENCE_MS = 10_000;
const RETRY_MS = 1_000;

export interface Link {
  /** `locked` means that the token is not this server's. */
  state: 'connecting' | 'open' | 'lost' | 'locked';
  /** Why the server cannot read the cluster. */
  trouble?: string;
}

/** `isFirst` marks the first message of each connection, which has the whole state. */
type Reducer<State, Message> = (state: State | undefined, message: Message, isFirst: boolean) => State;

/** Follows one of the server's streams, and connects again for as long as it takes. */
export function useStream<State, Message>(path: string, reduce: Reducer<State, Message>): [State | undefined, Link] {
  const [state, setState] = useState<State>();
  const [link, setLink] = useState<Link>({ state: 'connecting' });
  const isVisible = useVisibility();
  useEffect(() => {
    // A browser allows six connections to one server, so tabs in the background give theirs up.
    if (!isVisible) return () => {};
    const leaving = new AbortController();
    const onMessage = (message: Message & Live, isFirst: boolean) => {
      setClusterTime(message.now);
      setState((before) => reduce(before, message, isFirst));
      setLink({ state: message.state === 'loading' ? 'connecting' : 'open', trouble: message.trouble });
    };
    void keepReading(path, leaving.signal, onMessage, (failed) => setLink({ state: failed }));
    return () => {
      leaving.abort();
      setLink({ state: 'connecting' });
    };
  }, [path, isVisible]);
  return [state, link];
}

function useVisibility(): boolean {
  const [isVisible, setVisible] = useState(!document.hidden);
  useEffect(() => {
    const update = () => setVisible(!document.hidden);
    document.addEventListener('visibilitychange', update);
    return () => document.removeEventListener('visibilitychange', update);
  }, []);
  return isVisible;
}

async function keepReading<Message>(
  path: string,
  leaving: AbortSignal,
  onMessage: (message: Message, isFirst: boolean) => void,
  onFailure: (state: 'lost' | 'locked') => void,
): Promise<void> {
  while (!leaving.aborted) {
    const error = await read(path, leaving, onMessage).catch((thrown: unknown) => thrown);
    if (leaving.aborted) return;
    onFailure(error instanceof CallError && error.status === 401 ? 'locked' : 'lost');
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function read<Message>(
  path: string,
  leaving: AbortSignal,
  onMessage: (message: Message, isFirst: boolean) => void,
): Promise<void> {
  const silence = new AbortController();
  const startWatchdog = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let watchdog = startWatchdog();
  try {
    const { body } = await request(path, AbortSignal.any([leaving, silence.signal]));
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    let [unfinished, count] = ['', 0];
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      clearTimeout(watchdog);
      watchdog = startWatchdog();
      const lines = (unfinished + chunk.value).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) if (line) onMessage(JSON.parse(line) as Message, count++ === 0);
    }
  } finally {
    clearTimeout(watchdog);
  }
}
