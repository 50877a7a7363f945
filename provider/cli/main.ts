#!/usr/bin/env node
import { sailctl } from "./program";

// A reader such as `head` may leave early.
process.stdout.on("error", () => process.exit());

void sailctl(process.argv.slice(2));
