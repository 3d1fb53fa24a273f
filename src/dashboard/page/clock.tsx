import { useEffect, useState } from 'preact/hooks';
import { since, timeLeft } from '../../view/time.ts';

/** How far the cluster's clock is ahead of the browser's. */
let skewMs = 0;

export function setClusterTime(now: number): void {
  skewMs = now - Date.now();
}

/** The cluster's time. Whoever uses it is drawn again each second. */
export function useNow(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return Date.now() + skewMs;
}

export function Ago({ time }: { time: string | undefined }) {
  const now = useNow();
  return (
    <time dateTime={time} title={time && new Date(time).toLocaleString()}>
      {since(time, now)} ago
    </time>
  );
}

export function TimeLeft({ until }: { until: string }) {
  const now = useNow();
  return <time dateTime={until}>{timeLeft(until, now)}</time>;
}
