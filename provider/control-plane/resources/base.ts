import { asSailError } from "../../model/errors";
import { type ControlPlaneOptions, type Settings, settingsFrom } from "../../model/settings";
import type { OwnedResources } from "./owned";
import type { ResourceService } from "./service";

/** The settings of a `ControlPlane`. Its implementation loads on first use, so a program that only declares starts quickly. */
export class ControlPlaneBase {
  protected readonly settings: Settings;

  constructor(
    options: ControlPlaneOptions = {},
    /** @internal The plugin's settings follow each call's timeout and cancellation, which options cannot. */
    settings = settingsFrom(options, "waitTimeout"),
  ) {
    this.settings = settings;
  }

  /** @internal What Pulumi's hooks call. */
  async owned(): Promise<OwnedResources> {
    return new (await import("./owned")).OwnedResources(this.settings);
  }

  protected async run<T>(operation: (service: ResourceService) => Promise<unknown>): Promise<T> {
    try {
      const { ResourceService } = await import("./service");
      return (await operation(new ResourceService(this.settings))) as T;
    } catch (error) {
      throw asSailError(error);
    }
  }
}
