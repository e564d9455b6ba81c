// Paste and drop as the browser's own input, so that VS Code's handlers see what they would see from a user.
import type { Window } from "./window";

/** Puts a picture on the clipboard, and presses the key for paste in the composer. */
export async function pasteImage({ page, composer }: Window): Promise<void> {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(8, 8);
    canvas.getContext("2d")!.fillRect(0, 0, 4, 4);
    await navigator.clipboard.write([new ClipboardItem({ "image/png": await canvas.convertToBlob() })]);
  });
  await composer.press("Control+V");
}

async function centre({ composer }: Window): Promise<{ x: number; y: number }> {
  const { x, y, width, height } = (await composer.boundingBox())!;
  return { x: x + width / 2, y: y + height / 2 };
}

/** Drags files from outside the window onto the composer, with Shift held as VS Code demands. */
export async function dropFiles(w: Window, files: string[]): Promise<void> {
  const session = await w.page.context().newCDPSession(w.page);
  const drag = { ...(await centre(w)), modifiers: 8, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ["dragEnter", "dragOver", "drop"] as const) await session.send("Input.dispatchDragEvent", { ...drag, type });
}

/** Drags an editor's tab onto the composer with the mouse, with Shift held. */
export async function dropTab(w: Window, name: string): Promise<void> {
  const { mouse, keyboard } = w.page;
  const { x, y } = await centre(w);
  await w.page.locator(".tabs-container .tab", { hasText: name }).hover();
  await mouse.down();
  await mouse.move(x + 400, y, { steps: 3 });
  await keyboard.down("Shift");
  await mouse.move(x + 300, y, { steps: 3 });
  await mouse.move(x, y, { steps: 5 });
  await mouse.up();
  await keyboard.up("Shift");
}
