import { expect } from "expect";
import { execFileSync } from "node:child_process";
import { pushImage } from "./registry";
import { isReady, useNamespace } from "./support/namespace";

const JOB = `
import sys
from pyspark.sql import SparkSession
from pyspark.sql.functions import udf
spark = SparkSession.builder.remote(sys.argv[1]).getOrCreate()
host = udf(lambda _: __import__("os").environ["HOSTNAME"])
print(*sorted(row[0] for row in spark.range(100).repartition(4).select(host("id")).distinct().collect()))
spark.stop()
`;

describe("Sail in the rig", function () {
  this.timeout(300_000);
  const space = useNamespace("rig-sail");

  it("starts workers with the driver's own rights, for a client that uses the in-cluster name", async () => {
    await pushImage({ repository: "rig/sail", tag: "1", pypi: ["pysail==0.7.2", "pyspark-client==4.1.3"] });
    const image = `${process.env.RIG_REGISTRY}/rig/sail:1`;
    space.run("create role driver --resource=pods --verb=get,create,deletecollection");
    space.run(`create rolebinding driver --role=driver --serviceaccount=${space.name}:default`);
    const settings = {
      SAIL_MODE: "kubernetes-cluster",
      SAIL_CLUSTER__DRIVER_LISTEN_HOST: "$(POD_IP)",
      SAIL_CLUSTER__DRIVER_EXTERNAL_HOST: "$(POD_IP)",
      SAIL_CLUSTER__WORKER_INITIAL_COUNT: "1",
      SAIL_CLUSTER__WORKER_MAX_COUNT: "1",
      SAIL_KUBERNETES__IMAGE: image,
      SAIL_KUBERNETES__NAMESPACE: space.name,
      SAIL_KUBERNETES__DRIVER_POD_NAME: "driver",
    };
    space.start("driver", {
      image,
      command: ["sail", "spark", "server", "--ip", "$(POD_IP)"],
      env: [
        { name: "POD_IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
        ...Object.entries(settings).map(([name, value]) => ({ name, value })),
      ],
      readinessProbe: { grpc: { port: 50051 } },
    });
    space.run("expose pod driver --port=15002 --target-port=50051");
    await space.until("driver", isReady, 200_000);

    const remote = `sc://driver.${space.name}.svc:15002`;
    expect(execFileSync("python", ["-c", JOB, remote], { encoding: "utf8", timeout: 200_000 })).toMatch(
      /^sail-worker-\S+\n$/,
    );
  });
});
