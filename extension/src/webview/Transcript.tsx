import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Aside } from "../messages";
import type { Item } from "../protocol.gen";
import { act, ask, watch } from "./bridge";
import { Entry } from "./Entry";
import { IconButton, Link } from "./parts";

/** The page before is fetched this many pixels ahead of the reader. */
const prefetchPx = 1500;

interface Props {
  items: readonly Item[];
  /** The steps under way wait for the user's answer. */
  held: boolean;
  /** The goal no longer holds, whatever its report said. Earlier reports may be of other goals. */
  outdated: boolean;
  hasEarlier: boolean;
  /** These stand for the first and the last of the cards at the end. A new one is brought into sight. */
  promptId: string | undefined;
  aside: Aside | null;
  /** What follows the items. */
  children: ComponentChildren;
}

/** The scrolling conversation. It follows its end until the user scrolls away or opens something. */
export function Transcript({ items, held, outdated, hasEarlier, promptId, aside, children }: Props): JSX.Element {
  const scroller = useRef<HTMLElement>(null);
  const place = useRef({ following: true, top: 0, height: 0, fetchedBefore: "" }).current;
  const [away, setAway] = useState(false);
  const entries = useMemo(() => {
    const stale = outdated && items.findLast(({ kind }) => kind === "report");
    const entry = (item: Item): JSX.Element => (
      <Entry key={item.id} item={item} held={held && item.tool?.state === "running"} outdated={item === stale} />
    );
    return <>{items.map(entry)}</>;
  }, [items, held, outdated]);
  const firstId = items[0]?.id ?? "";

  const settle = (): void => {
    const box = scroller.current!;
    if (place.following) box.scrollTop = box.scrollHeight;
    place.height = box.scrollHeight;
    const atEnd = box.scrollHeight - box.scrollTop - box.clientHeight < 8;
    place.following ||= atEnd;
    place.top = box.scrollTop;
    // The arrow to the end would cover the buttons of a card that asks.
    const asking = box.querySelector(".card.asks")?.getBoundingClientRect().top ?? Infinity;
    setAway(!atEnd && asking > box.getBoundingClientRect().bottom);
  };
  const follow = (): void => {
    place.following = true;
    settle();
  };
  /** Goes to the end, or only as far as keeps the card's top in sight. */
  const bringIntoSight = (selector: string): void => {
    follow();
    const card = scroller.current!.querySelector(`.entries > ${selector}`);
    if (!card || card.getBoundingClientRect().top >= scroller.current!.getBoundingClientRect().top) return;
    place.following = false;
    card.scrollIntoView();
  };
  const onScroll = (): void => {
    const { scrollTop } = scroller.current!;
    if (scrollTop < place.top) place.following = false;
    settle();
    if (hasEarlier && scrollTop < prefetchPx && place.fetchedBefore !== firstId) {
      place.fetchedBefore = firstId;
      watch(ask("loadEarlier"));
    }
  };

  useLayoutEffect(() => {
    const observer = new ResizeObserver(settle);
    for (const element of [scroller.current!, scroller.current!.firstElementChild!]) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => void (promptId && bringIntoSight(".card")), [promptId, aside === null]);
  useLayoutEffect(() => void (aside && bringIntoSight(".card:last-child")), [aside]);
  useLayoutEffect(() => void (items.at(-1)?.kind === "user" && follow()), [items.at(-1)]);
  // The browser keeps the reader's place when a page is added above, except at the very top.
  useLayoutEffect(() => {
    const box = scroller.current!;
    if (box.scrollTop === 0) box.scrollTop = box.scrollHeight - place.height;
  }, [firstId]);

  return (
    <div class="transcript">
      <main
        ref={scroller}
        aria-label="Conversation"
        tabIndex={0}
        onScroll={onScroll}
        onClick={(event) => (event.target as Element).closest(".summary") && (place.following = false)}
      >
        <div class="entries">
          {hasEarlier && <div class="earlier"><Link onClick={() => act("loadEarlier")}>Show earlier messages</Link></div>}
          {entries}
          {children}
        </div>
      </main>
      {away && <IconButton icon="arrow-down" label="Scroll to the end" onClick={follow} />}
    </div>
  );
}
