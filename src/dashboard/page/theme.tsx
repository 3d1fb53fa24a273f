import { useState } from 'preact/hooks';
import { Icon } from './parts.tsx';

const THEME_KEY = 'theme';

/** Without a choice of the user's, the system's applies. */
export function applyTheme(): void {
  document.documentElement.style.colorScheme = localStorage.getItem(THEME_KEY) ?? '';
}

function isDarkNow(): boolean {
  const chosen = localStorage.getItem(THEME_KEY);
  return chosen ? chosen === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
}

export function ThemeButton() {
  const [isDark, setDark] = useState(isDarkNow);
  const toggle = () => {
    localStorage.setItem(THEME_KEY, isDarkNow() ? 'light' : 'dark');
    applyTheme();
    setDark(isDarkNow());
  };
  return (
    <button
      type="button"
      class="quiet"
      onClick={toggle}
      aria-label={`Switch to the ${isDark ? 'light' : 'dark'} theme`}
    >
      <Icon shape="contrast" />
    </button>
  );
}
