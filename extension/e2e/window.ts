import { join } from "node:path";
import { errors, type FrameLocator, type Locator, type Page } from "playwright-core";
import { patienceMs } from "./patience";

const themes = { light: "Light Modern", "high-contrast": "Default High Contrast", dark: "Dark Modern" };

/** One editor window, driven as a user would drive it. Every method waits for a condition. */
export class Window {
  readonly view: FrameLocator;
  readonly composer: Locator;
  readonly goal: Locator;
  readonly status: Locator;

  constructor(
    readonly page: Page,
    private readonly setTheme: (theme: string) => void,
  ) {
    this.view = page.frameLocator('iframe.webview[src*="extensionId=goalpost.goalpost"]').frameLocator("#active-frame");
    this.composer = this.view.locator("#composer");
    this.goal = this.card("Goal");
    this.status = page.locator('[id="goalpost.goalpost.status"]');
  }

  async showView(): Promise<void> {
    const tab = this.page.locator(".activitybar").getByRole("tab", { name: /^Goalpost/ });
    if ((await tab.getAttribute("aria-selected")) !== "true") await tab.click();
    await this.page.mouse.move(0, 0); // or the tab's tooltip could come to cover a button
    await this.view.locator("#composer, h1").first().waitFor();
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
    await this.showView();
  }

  card(name: string): Locator {
    return this.view.getByRole("region", { name, exact: true });
  }

  button(name: string | RegExp): Locator {
    return this.view.getByRole("button", { name, exact: true });
  }

  /** A button in the view's title bar. */
  titleButton(name: "New Session" | "Show Sessions…"): Locator {
    return this.page.locator(".part.sidebar").getByRole("button", { name, exact: true });
  }

  /** A row of the Explorer or of another tree. */
  row(text: string | RegExp): Locator {
    return this.page.getByRole("treeitem").filter({ hasText: text }).first();
  }

  toast(text: string | RegExp): Locator {
    return this.page.locator(".notification-toast").filter({ hasText: text });
  }

  dialog(text: string): Locator {
    return this.page.getByRole("dialog").filter({ hasText: text });
  }

  /** A line of the text editor. */
  line(text: string | RegExp): Locator {
    return this.page.locator(".editor-instance .view-line", { hasText: text }).first();
  }

  async openFile(name: string): Promise<void> {
    await this.page.locator(".command-center-center").click();
    await this.page.locator(".quick-input-box input").fill(name);
    await this.pick(name);
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  /** Reports whether a control can be clicked where it is, with no scrolling. */
  inSight(control: Locator): Promise<boolean> {
    return control.evaluate((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return [y + 2, y + height - 2].every((y) => element.contains(document.elementFromPoint(x + width / 2, y)));
    });
  }

  async send(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.composer.press("Enter");
    await this.until(async () => (await this.composer.inputValue()) === "", `the composer to hand over ${text}`);
  }

  async sees(text: string | RegExp): Promise<void> {
    await this.view.getByText(text).first().waitFor();
  }

  async goalIs(label: string): Promise<void> {
    await this.goal.getByRole("status").getByText(label, { exact: true }).waitFor();
  }

  async statusIs(text: string): Promise<void> {
    await this.status.getByText(text, { exact: true }).waitFor();
  }

  async idle(): Promise<void> {
    await this.view.locator('.composer [aria-label="Stop"]').waitFor({ state: "detached" });
  }

  /** Runs a command from the palette. */
  async command(title: string): Promise<void> {
    await this.offer(title);
    await this.pick(title);
  }

  /** Has the palette offer a command. It is opened again if an earlier command's focus closes it. */
  async offer(title: string): Promise<void> {
    const input = this.page.locator(".quick-input-box input");
    const soon = { timeout: 3000 };
    await this.until(async () => {
      try {
        if (!(await input.isVisible())) await this.page.locator(".command-center-center").click();
        await input.fill(`>${title}`, soon);
        await this.option(title).click({ ...soon, trial: true });
        return true;
      } catch (error) {
        if (error instanceof errors.TimeoutError) return false;
        throw error;
      }
    }, `the palette to offer ${title}`);
  }

  private option(label: string): Locator {
    return this.page.locator(".quick-input-list .monaco-list-row").filter({ hasText: label }).first();
  }

  async pick(label: string): Promise<void> {
    await this.option(label).click();
  }

  /** Answers the input box with a title. */
  async input(title: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-title").getByText(title).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  /** Presses a key until an element has the focus. */
  async tabTo(target: Locator, key = "Shift+Tab"): Promise<void> {
    await target.waitFor();
    for (let presses = 0; presses < 30; presses++) {
      if (await target.evaluate((element) => element === document.activeElement)) return;
      await this.page.keyboard.press(key);
    }
    throw new Error(`${key} does not reach ${String(target)}`);
  }

  /** Waits for what no locator can express, looking once a frame. */
  async until(holds: () => boolean | Promise<boolean>, what: string): Promise<void> {
    for (const deadline = Date.now() + patienceMs; !(await holds()); await this.page.evaluate(() => new Promise(requestAnimationFrame))) {
      if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    }
  }

  async setSideBarWidth(width: number): Promise<void> {
    const { x, width: old } = (await this.page.locator(".part.sidebar").boundingBox())!;
    await this.page.mouse.move(x + old, 50);
    await this.page.mouse.down();
    await this.page.mouse.move(x + width, 50, { steps: 2 });
    await this.page.mouse.up();
    await this.page.mouse.move(0, 0);
  }

  /**
   * Checks that every control on show has a name and that nothing spills sideways. With
   * GOALPOST_SCREENSHOTS set to a folder, it also saves this state in each theme and in a narrow side bar.
   */
  async inspect(state: string): Promise<void> {
    const unnamed = /^\s*- (button|textbox|checkbox|combobox|spinbutton|link|img|progressbar|listbox)( \[|:|$)/m;
    const outline = await this.view.locator("body").ariaSnapshot();
    if (unnamed.test(outline)) throw new Error(`${state}: a control has no accessible name:\n${outline}`);
    const spills = await this.view.locator("#app, main").evaluateAll((boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth));
    if (spills) throw new Error(`${state}: the view is wider than the side bar`);
    const folder = process.env.GOALPOST_SCREENSHOTS;
    if (!folder) return;
    const shoot = (variant: string): Promise<unknown> =>
      this.page.locator(".part.sidebar").screenshot({ path: join(folder, `${state}.${variant}.png`) });
    await this.setSideBarWidth(210);
    await shoot("narrow");
    await this.setSideBarWidth(380);
    for (const [kind, theme] of Object.entries(themes)) {
      this.setTheme(theme);
      await this.view.locator(`body.vscode-${kind}`).waitFor();
      await shoot(kind);
    }
    await this.page.screenshot({ path: join(folder, `${state}.window.png`) });
  }
}
