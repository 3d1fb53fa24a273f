import { render } from 'preact';
import { takeToken } from './api.ts';
import { FleetPage } from './fleet/page.tsx';
import { useLocation } from './router.tsx';
import './styles/theme.css';
import './styles/parts.css';
import './styles/fleet.css';
import './styles/worker.css';
import { applyTheme } from './theme.tsx';
import { WorkerPage } from './worker/page.tsx';

function App() {
  const { pathname, searchParams } = useLocation();
  const [, namespace, name] = /^\/workers\/([^/]+)\/([^/]+)\/?$/.exec(pathname) ?? [];
  return namespace && name ? (
    <WorkerPage key={pathname} namespace={namespace} name={name} />
  ) : (
    <FleetPage query={searchParams} />
  );
}

applyTheme();
// Pasting the address of a later start over this one changes only what follows the `#`.
addEventListener('hashchange', () => void takeToken());
await takeToken();
render(<App />, document.getElementById('app') ?? document.body);
