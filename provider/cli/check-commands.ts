import type { Command } from "commander";

/** The commands that check things before `pulumi up`. */
export function addCheckCommands(program: Command): void {
  program
    .command("validate")
    .description("check YAML catalogues, with no cluster or stack")
    .argument("<file...>", "the catalogues")
    .action(async (files: string[]) => (await import("./validate")).validate(files, program.opts()));
}
