import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Icon, Link } from "./parts";

const shownAtFirst = 8;
const shownPerClick = 200;

/** A titled list that may be very long, or nothing if it is empty. */
export function LongList<T>({ title, items, row }: { title: string; items: T[]; row: (item: T) => ComponentChildren }): JSX.Element | null {
  const [limit, setLimit] = useState(shownAtFirst);
  if (!items.length) return null;
  return (
    <div>
      <h3>{title}</h3>
      <ul class="rows">
        {items.slice(0, limit).map((item) => <li>{row(item)}</li>)}
        {items.length > limit && (
          <li>
            <Icon name="ellipsis" />
            <Link onClick={() => setLimit(limit + shownPerClick)}>{items.length - limit} more</Link>
          </li>
        )}
      </ul>
    </div>
  );
}

interface FileListProps {
  title: string;
  icon: string;
  paths: string[];
  onOpen?: (path: string) => void;
}

export function FileList({ title, icon, paths, onOpen }: FileListProps): JSX.Element {
  const row = (path: string): JSX.Element => (
    <><Icon name={icon} />{onOpen ? <Link onClick={() => onOpen(path)}>{path}</Link> : <span class="text">{path}</span>}</>
  );
  return <LongList title={title} items={paths} row={row} />;
}
