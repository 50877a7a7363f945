import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "expect";
import { ControlPlane } from "../../../sdk/nodejs";
import { IDLE_CONNECTION_MS } from "../../../provider/backends/eks/http";
import { CloudActor, describeCall } from "../../faults/support/actor";
import { waitFor } from "../../rig/support/wait";
import { eksCluster } from "../../support/clusters";

describe("connections to AWS and Kubernetes", () => {
  it("are closed once idle, so a program that makes many control planes does not run out of files", async () => {
    const sockets = new Set();
    const note = ({ request }) => sockets.add(request.socket);
    subscribe("http.client.response.finish", note);
    await new ControlPlane().listClusters(eksCluster()).finally(() => unsubscribe("http.client.response.finish", note));
    const stillOpen = () => [...sockets].filter(({ destroyed }) => !destroyed);

    // In the rig only Kubernetes has TLS, and no server closes a connection.
    expect(new Set(stillOpen().map(({ encrypted }) => Boolean(encrypted)))).toEqual(new Set([true, false]));
    await waitFor("the connections to close", () => stillOpen().length === 0, 3 * IDLE_CONNECTION_MS);
  });

  it("stay open while an answer takes longer than that", async () => {
    const callsOfAList = (actor) => actor.callsDuring(() => actor.plane.listClusters(eksCluster()));
    const usual = (await callsOfAList(new CloudActor())).map(describeCall).sort();
    await Promise.all(
      ["eks", "kubernetes"].map(async (service) => {
        const actor = new CloudActor();
        await actor.inject({ service, holds: true });
        const calls = callsOfAList(actor);
        await waitFor("the call to be held", () => actor.isHeld());
        await sleep(IDLE_CONNECTION_MS + 1000);
        await actor.release();
        expect((await calls).map(describeCall).sort()).toEqual(usual);
      }),
    );
  });
});
