import { SparkClient } from "../../../support/spark";

export const COUNT = "spark.range(10).count()";

export class Client extends SparkClient {
  count() {
    return this.run(COUNT);
  }

  /** Runs a shuffle and a UDF, and returns what `expression` gave in each pod that took part, by the pod's name. */
  async inEachPod(expression = "None") {
    const rows = await this.run(`
      import json
      look = F.udf(lambda _: json.dumps([os.environ["HOSTNAME"], ${expression}]))
      [row[0] for row in spark.range(2000).repartition(8).select(look("id")).distinct().collect()]
    `);
    return Object.fromEntries(rows.map((row) => JSON.parse(row)));
  }

  async stop() {
    await this.run("spark.stop()");
    await this.kill();
  }
}
