// Small pieces in VS Code's own style.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

/** A codicon. Without a label it is decoration. */
export function Icon({ name, label, tone = "" }: { name: string; label?: string; tone?: string }): JSX.Element {
  const classes = `codicon codicon-${name.replace("~", " codicon-modifier-")} ${tone}`;
  return label ? <span class={classes} role="img" aria-label={label} title={label} /> : <span class={classes} aria-hidden="true" />;
}

interface ButtonProps {
  label: string;
  icon?: string;
  primary?: boolean;
  /** The button keeps the keyboard's focus while it is disabled. */
  disabled?: boolean;
  onClick: () => void;
}

/** The second click of a double click is ignored: it would land on whatever took the button's place, such as the next permission. */
export function Button({ label, icon, primary, disabled, onClick }: ButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class={primary ? "button primary" : "button"}
      aria-disabled={disabled}
      onClick={({ detail }) => !disabled && detail < 2 && onClick()}
    >
      {icon && <Icon name={icon} />}
      {label}
    </button>
  );
}

export function IconButton({ label, icon, disabled, onClick }: ButtonProps & { icon: string }): JSX.Element {
  return (
    <button
      type="button"
      class="icon-button"
      aria-label={label}
      title={label}
      aria-disabled={disabled}
      onClick={disabled ? undefined : onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export function Link({ children, title, onClick }: { children: ComponentChildren; title?: string; onClick: () => void }): JSX.Element {
  return (
    <button type="button" class="link" title={title} onClick={onClick}>
      {children}
    </button>
  );
}

interface DisclosureProps {
  summary: ComponentChildren;
  /** Called only while the row is open, so that a long conversation stays light. */
  body: () => ComponentChildren;
  open?: boolean;
}

/** A row that expands. */
export function Disclosure({ summary, body, open: initially = false }: DisclosureProps): JSX.Element {
  const [open, setOpen] = useState(initially);
  return (
    <div class="disclosure">
      <button type="button" class="summary" aria-expanded={open} onClick={() => setOpen(!open)}>
        {summary}
        <Icon name={open ? "chevron-down" : "chevron-right"} tone="twistie" />
      </button>
      {open && <div class="body">{body()}</div>}
    </div>
  );
}

/** Preformatted text. As a diff, its added and removed lines are tinted. */
export function Output({ text, diff }: { text: string; diff?: boolean }): JSX.Element {
  const tint = (line: string): string => (/^\+(?!\+\+ )/.test(line) ? "added" : /^-(?!-- )/.test(line) ? "removed" : "");
  const trimmed = text.trimEnd();
  return <pre class="output">{diff ? trimmed.split("\n").map((line) => <div class={tint(line)}>{line || " "}</div>) : trimmed}</pre>;
}

/** A title or a sentence, whose only Markdown is `code`. The rest, such as __init__ or 2*3*4, stays as it was written. */
export function Inline({ text }: { text: string }): JSX.Element {
  return <>{text.split(/(?<!`)`([^`\n]+)`(?!`)/).map((part, i) => (i % 2 ? <code>{part}</code> : part))}</>;
}

export function Warning({ text }: { text: string }): JSX.Element {
  return <div class="message warning"><Icon name="warning" label="Warning" /><span class="text"><Inline text={text} /></span></div>;
}

interface CardProps {
  icon: string;
  title: string;
  /** The card waits for an answer. */
  asks?: boolean;
  onClose?: () => void;
  children: ComponentChildren;
}

export function Card({ icon, title, asks, onClose, children }: CardProps): JSX.Element {
  return (
    <section class={asks ? "card asks" : "card"} aria-label={title}>
      <header>
        <Icon name={icon} />
        <h2 aria-live="polite">{title}</h2>
        {onClose && <IconButton icon="close" label="Close" onClick={onClose} />}
      </header>
      {children}
    </section>
  );
}

interface FieldProps {
  label: string;
  value: string;
  onInput: (value: string) => void;
  /** If given, Enter calls it and Shift+Enter makes a new line. */
  onEnter?: () => void;
  placeholder?: string;
  code?: boolean;
}

/** A labelled text box that grows with its text. */
export function Field({ label, value, onInput, onEnter, placeholder, code }: FieldProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <textarea
        class={code ? "code" : ""}
        value={value}
        placeholder={placeholder}
        spellcheck={false}
        onInput={(event) => onInput(event.currentTarget.value)}
        onKeyDown={(event) => onEnter && isEnter(event) && (event.preventDefault(), onEnter())}
      />
    </label>
  );
}

/** Returns those of a field's lines that hold something. */
export function filled(lines: string[] = []): string[] {
  return lines.map((line) => line.trim()).filter(Boolean);
}

/** Enter by itself: not with Shift, and not to end an input method's composition. */
export function isEnter(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !event.isComposing;
}

/** A card's buttons go away once pressed. This keeps the keyboard in the view. */
export function focusComposer(): void {
  document.getElementById("composer")?.focus();
}
