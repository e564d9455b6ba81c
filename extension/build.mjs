// Bundles the extension into extension/out. With the argument "test", "e2e" or "bench", bundles that folder instead.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import process from "node:process";
import { build } from "esbuild";

const out = "extension/out";
const node = { bundle: true, platform: "node", target: "node20" };
const suite = process.argv[2];

/** Has every file share one copy of the editor's API, where each import would copy its hundreds of names. */
const oneVscode = {
  name: "one-vscode",
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) =>
      namespace === "api" ? { path, external: true } : { path, namespace: "api" },
    );
    bundler.onLoad({ filter: /.*/, namespace: "api" }, () => ({ contents: 'export * from "vscode";' }));
  },
};

if (suite) {
  rmSync(`${out}/${suite}`, { recursive: true, force: true });
  const entryPoints = readdirSync(`extension/${suite}`).filter((name) => /(\.test|^main)\.tsx?$/.test(name));
  await build({
    ...node,
    entryPoints: entryPoints.map((name) => `extension/${suite}/${name}`),
    outdir: `${out}/${suite}`,
    external: ["playwright-core"],
    sourcemap: "inline",
  });
} else {
  const release = { minify: true, metafile: true, outdir: out };
  const results = await Promise.all([
    build({ ...node, ...release, entryPoints: ["extension/src/extension.ts"], plugins: [oneVscode] }),
    build({
      ...release,
      bundle: true,
      entryPoints: { webview: "extension/src/webview/main.tsx" },
      target: "chrome130",
      loader: { ".ttf": "file" },
    }),
  ]);
  writeFileSync(`${out}/third-party-notices.txt`, notices(results.flatMap((result) => Object.keys(result.metafile.inputs))));
  mkdirSync("dist", { recursive: true }); // vsce does not make the folder that it writes to
}

/** The licences of the packages that the bundles draw on. */
function notices(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  return [...folders]
    .sort()
    .flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => /^licen[sc]e/i.test(name))
        .map((name) => `${folder.replace(/.*node_modules\//, "")}\n\n${readFileSync(`${folder}/${name}`, "utf8")}`),
    )
    .join(`\n${"-".repeat(80)}\n`);
}
