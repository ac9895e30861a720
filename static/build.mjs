// Bundles each file in static/src/entries into static/dist, with a gzipped copy to serve.
import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const source = join(import.meta.dirname, "src");
const dist = join(import.meta.dirname, "dist");

// "plugin-folders" lists every folder in plugins/, so that a new task needs no registering.
const pluginFolders = {
  name: "plugin-folders",
  setup(bundler) {
    bundler.onResolve({ filter: /^plugin-folders$/ }, ({ path }) => ({ path, namespace: "list" }));
    bundler.onLoad({ filter: /./, namespace: "list" }, () => {
      const folders = readdirSync(join(source, "plugins")).filter((name) =>
        existsSync(join(source, "plugins", name, "index.ts")),
      );
      const imports = folders.map((name, i) => `import f${i} from "./plugins/${name}/index.ts";`);
      const list = `export default [${folders.map((_, i) => `f${i}`)}];`;
      return { contents: [...imports, list].join("\n"), resolveDir: source };
    });
  },
};

const { outputFiles } = await build({
  entryPoints: readdirSync(join(source, "entries")).map((name) => join(source, "entries", name)),
  outdir: dist,
  bundle: true,
  minify: true,
  target: "es2020",
  loader: { ".svg": "copy" },
  plugins: [pluginFolders],
  write: false,
});

// A running server must never read half a file.
function replace(path, contents) {
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, contents);
  renameSync(draft, path);
}

mkdirSync(dist, { recursive: true });
for (const { path, contents } of outputFiles) {
  replace(path, contents);
  replace(`${path}.gz`, gzipSync(contents, { level: 9 }));
}
