import { badValue } from "../../model/errors";
import { field } from "../../schema/fields";

const CREDENTIAL = /(secret|password|token|(secret|access)[._-]?key)$/i;

function checkSettingName(name: string): void {
  if (!/^[^\s=\p{Cc}]{1,255}$/u.test(name)) {
    throw badValue(
      "The name of a Spark setting has 1 to 255 characters, and no space or equals sign.",
      'Give the name and the value apart, as in { "spark.sql.ansi.enabled": "false" }.',
    );
  }
  if (name === "spark.master" || name === "spark.remote") {
    throw badValue(`${name} says where Spark runs, which the profile decides.`, "Remove it.");
  }
  if (CREDENTIAL.test(name)) {
    throw badValue(
      `${name} holds a credential. Sail takes none from Spark settings, and these are stored in the clear.`,
      "Pass it in env, from a Secret.",
    );
  }
}

export const sparkConf = field.map({
  doc:
    "Spark settings that every session starts with, and that its code can change. By default the warehouse and " +
    "checkpoint folders are in the workspace, and the time zone is `TZ` from `env`.",
  default: {},
  onChange: "locked",
  max: 200,
  checkKey: checkSettingName,
  values: field.string({ doc: "The setting's value." }),
});
