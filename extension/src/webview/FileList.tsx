import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon, Link } from "./parts";

const shownAtFirst = 8;

/** A titled list of files, or nothing if there are none. */
export function FileList({ title, icon, paths, onOpen }: { title: string; icon: string; paths: string[]; onOpen: (path: string) => void }): JSX.Element | null {
  const [limit, setLimit] = useState(shownAtFirst);
  if (!paths.length) return null;
  return (
    <div>
      <h3>{title}</h3>
      <ul class="rows">
        {paths.slice(0, limit).map((path) => (
          <li key={path}><Icon name={icon} /><Link onClick={() => onOpen(path)}>{path}</Link></li>
        ))}
        {paths.length > limit && <li><Icon name="ellipsis" /><Link onClick={() => setLimit(limit + 200)}>{paths.length - limit} more</Link></li>}
      </ul>
    </div>
  );
}
