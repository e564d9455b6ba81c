// Real VS Code (code-server) in headless Chromium, with the packaged extension and a scratch home.
import assert from "node:assert/strict";
import { execFileSync, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium, type BrowserContext } from "playwright-core";
import { Model } from "./model";
import { patienceMs } from "./patience";
import { Window } from "./window";

const quietEditor = {
  "chat.disableAIFeatures": true,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "editor.minimap.enabled": false,
  "javascript.validate.enable": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.colorTheme": "Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.view.alwaysShowHeaderActions": true,
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
};

export function required(variable: string, what: string): string {
  const path = process.env[variable];
  assert.ok(path && existsSync(path), `set ${variable} to ${what}`);
  return resolve(path);
}

export class Editor {
  readonly scratch = realpathSync(mkdtempSync(join(tmpdir(), "goalpost-editor-")));
  /** Nothing of the user's but PATH reaches the editor, the server or the agent's commands. */
  readonly env = { PATH: process.env.PATH, HOME: join(this.scratch, "home"), LANG: "C.UTF-8", EXTENSIONS_GALLERY: "{}" };
  model!: Model;
  private server: ChildProcess | undefined;
  private browser: BrowserContext | undefined;
  private url = "";
  private projects = 0;

  async start(): Promise<void> {
    mkdirSync(this.env.HOME);
    // code-server has a process group of its own, which an interrupt would not reach.
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void this.stop().finally(() => process.exit(1)));
    this.model = await Model.start(required("GOALPOST_SCRIPTED_MODEL", "the program built from internal/dev/modeltest/cmd/scripted-model"));
    const cache = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
    const prefix = process.env.GOALPOST_CODE_SERVER ?? join(cache, "goalpost-tools", "code-server");
    // code-server's own wrapper would take node from PATH, which may be too old for it.
    const node = join(prefix, "bin", "node");
    const entry = [join(prefix, "share/code-server/out/node/entry.js"), "--user-data-dir", join(this.scratch, "data")];
    // A package is a zip file with the extension in one folder.
    const provider = join(this.scratch, "provider.vsix");
    execFileSync("git", ["archive", "--format=zip", "--prefix=extension/", `--output=${provider}`, "HEAD:testdata/editor/provider"]);
    const packages = [required("GOALPOST_VSIX", "the packaged extension"), provider].flatMap((path) => ["--install-extension", path]);
    execFileSync(node, [...entry, ...packages], { env: this.env, stdio: "pipe" });
    const flags = ["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"];
    const server = (this.server = spawn(node, [...entry, ...flags], {
      env: { ...this.env, SCRIPTED_MODEL_URL: this.model.url },
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    }));
    this.url = await new Promise((resolve, reject) => {
      createInterface(server.stdout).on("line", (line) => /listening on http/.test(line) && resolve(line.slice(line.indexOf("http://"))));
      server.once("exit", () => reject(new Error("code-server ended before it listened")));
    });
    this.browser = await chromium.launchPersistentContext(join(this.scratch, "chromium"), {
      executablePath: process.env.PATH?.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync),
      args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
      env: { HOME: this.env.HOME, PATH: this.env.PATH },
      viewport: { width: 1280, height: 860 },
      reducedMotion: "reduce", // without a GPU, a spinner takes most of a core
      handleSIGINT: false,
      handleSIGTERM: false,
    });
    this.browser.setDefaultTimeout(patienceMs);
  }

  /** The server that the package brought. */
  get program(): string {
    const extensions = join(this.scratch, "data", "extensions");
    return join(extensions, readdirSync(extensions).find((name) => name.startsWith("goalpost.")) ?? "", "extension/bin/goalpost");
  }

  /** Copies the sample project to a new folder. */
  project(name = "shop"): string {
    const folder = join(this.scratch, String(++this.projects), name);
    cpSync("testdata/editor/shop", folder, { recursive: true });
    return folder;
  }

  /**
   * Writes a .code-workspace file, and puts it in VS Code's cache as if it had been opened before.
   * VS Code 1.114 starts a remote workspace from that copy, and drops the real file if both arrive in the same tick.
   */
  workspace(folders: string[]): string {
    const path = join(this.scratch, `${++this.projects}.code-workspace`);
    const content = JSON.stringify({ folders: folders.map((path) => ({ path })) });
    writeFileSync(path, content);
    const uri = `vscode-remote://${new URL(this.url).host}${path}`;
    const id = [...uri].reduce((hash, letter) => (Math.imul(hash, 31) + letter.charCodeAt(0)) | 0, 149417); // VS Code's hash of a string
    this.writeData(`User/caches/CachedConfigurations/workspaces/${id.toString(16)}/workspace.json`, { content });
    return path;
  }

  /** Makes a folder a git repository, with its files committed on main. */
  commit(cwd: string): void {
    const git = (...words: string[]): unknown => execFileSync("git", words, { cwd, env: this.env, stdio: "pipe" });
    git("init", "-b", "main");
    git("add", ".");
    git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Start");
  }

  /** Replaces the machine's settings. By default they choose the scripted model. */
  setMachine(changes: object = {}): void {
    this.writeSettings("Machine", { "goalpost.model": "openai/scripted", "goalpost.baseUrl": `${this.model.url}/v1`, ...changes });
  }

  machineSettings(): object {
    return JSON.parse(readFileSync(join(this.scratch, "data/Machine/settings.json"), "utf8")) as object;
  }

  setUser(changes: object = {}): void {
    this.writeSettings("User", { ...quietEditor, ...changes });
  }

  /** Opens a window on a folder, on a .code-workspace file, or on nothing. */
  async open(path?: string): Promise<Window> {
    const page = await this.browser!.newPage();
    const query = path ? `${path.endsWith(".code-workspace") ? "workspace" : "folder"}=${encodeURIComponent(path)}` : "ew=true";
    await page.goto(`${this.url}?${query}`);
    const window = new Window(page, (theme) => this.writeSettings("Machine", { ...this.machineSettings(), "workbench.colorTheme": theme }));
    await window.showView();
    return window;
  }

  /** Closes every window as a user would, so that its extension host and servers end. */
  async closeWindows(failedTest?: string): Promise<void> {
    for (const [i, page] of (this.browser?.pages() ?? []).slice(1).entries()) {
      const picture = failedTest && `goalpost-editor-failure-${failedTest.replace(/\W+/g, "-")}-${i}.png`;
      if (picture) await page.screenshot({ path: join(tmpdir(), picture) });
      page.on("dialog", (dialog) => void dialog.accept());
      await page.goto("about:blank");
      await page.close();
    }
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    this.model?.stop();
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }

  private writeSettings(scope: string, settings: object): void {
    this.writeData(`${scope}/settings.json`, settings);
  }

  private writeData(name: string, value: object): void {
    const path = join(this.scratch, "data", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, JSON.stringify(value));
  }
}

/** Tests by name. */
export type Flows = Record<string, (editor: Editor) => Promise<void>>;
