// Some npm packages carry Go files. A go.mod of its own keeps node_modules out of "./...".
import { writeFileSync } from "node:fs";

writeFileSync("node_modules/go.mod", "module node_modules\n");
