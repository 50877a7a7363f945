#!/usr/bin/env node
import { printWarningsOnce } from "./output";
import { sailctl } from "./program";

// A reader such as `head` may leave early.
process.stdout.on("error", () => process.exit());
printWarningsOnce();

void sailctl(process.argv.slice(2));
