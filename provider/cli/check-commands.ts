import type { Command } from "commander";

/** The commands that check things before `pulumi up`. */
export function addCheckCommands(program: Command): void {
  void program;
}
