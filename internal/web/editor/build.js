// Bundles the editor, followed by the licences of the packages that went into it.
import { appendFileSync, readFileSync } from "node:fs";
import { build } from "esbuild";

const outfile = "bundle/editor.js";
const { metafile } = await build({
  entryPoints: ["editor/codemirror.js"],
  outfile,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  metafile: true,
});

const folders = Object.keys(metafile.inputs).flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []);
for (const folder of new Set(folders)) {
  const licence = readFileSync(`${folder}/LICENSE`, "utf8");
  appendFileSync(outfile, `\n/*! ${folder.replace(/.*node_modules\//, "")}\n\n${licence}*/\n`);
}
