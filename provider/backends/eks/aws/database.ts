import { type Database, Glue, paginateGetTables } from "@aws-sdk/client-glue";
import type { ObjectRef, Observed, WantedObject } from "../../../model/objects";
import type { ObjectHandler } from "../handler";
import type { DatabaseState } from "../objects/cluster";
import { type AwsSession, unless } from "./session";
import { allPages } from "./paging";

const GONE = "EntityNotFoundException";

interface ObservedDatabase extends Observed {
  /** Whether Lake Formation governs new tables. That is the account's choice, and an update replaces the whole database. */
  readonly permissions: Database["CreateTableDefaultPermissions"];
}

/** The Glue database of a cluster's default catalog. */
export class DatabaseHandler implements ObjectHandler {
  private readonly glue: Glue;

  constructor(private readonly aws: AwsSession) {
    this.glue = aws.client(Glue);
  }

  async observe({
    name: Name,
    state: wanted,
  }: ObjectRef & Partial<WantedObject>): Promise<ObservedDatabase | undefined> {
    const database = (
      await unless(
        GONE,
        this.aws.call("glue:GetDatabase", () => this.glue.getDatabase({ Name })),
      )
    )?.Database;
    // One that holds tables outlives its cluster, so it is not something that is left to remove.
    if (!database || (!wanted && (await this.hasTables(Name)))) return undefined;
    return {
      state: { location: database.LocationUri ?? "", parameters: database.Parameters ?? {} } satisfies DatabaseState,
      permissions: database.CreateTableDefaultPermissions,
    };
  }

  async apply({ name: Name, state }: WantedObject, observed: Observed | undefined): Promise<void> {
    const { aws, glue } = this;
    const { location, parameters } = state as DatabaseState;
    const CreateTableDefaultPermissions = (observed as ObservedDatabase | undefined)?.permissions;
    const DatabaseInput = { Name, LocationUri: location, Parameters: parameters, CreateTableDefaultPermissions };
    await (observed
      ? aws.call("glue:UpdateDatabase", () => glue.updateDatabase({ Name, DatabaseInput }))
      : unless(
          "AlreadyExistsException",
          aws.call("glue:CreateDatabase", () => glue.createDatabase({ DatabaseInput })),
        ));
  }

  /** Glue deletes a database's tables with it, and data is never deleted. */
  async remove({ name: Name }: ObjectRef): Promise<void> {
    if (await this.hasTables(Name)) return;
    await unless(
      GONE,
      this.aws.call("glue:DeleteDatabase", () => this.glue.deleteDatabase({ Name })),
    );
  }

  private async hasTables(DatabaseName: string): Promise<boolean> {
    const listing = this.aws.call("glue:GetTables", () =>
      allPages(
        paginateGetTables({ client: this.glue }, { DatabaseName }),
        (page) => page.TableList,
        (tables) => tables.length > 0,
      ),
    );
    return ((await unless(GONE, listing)) ?? []).length > 0;
  }
}
