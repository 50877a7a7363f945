import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { expect } from "expect";
import { failureOf } from "../../support/clusters";
import { ONE, useCluster } from "../support/fixture";
import { localKind } from "../support/local-cluster";

const EPOCH = "spark.sql('select from_unixtime(0)').first()[0]";
const ROUND_ROBIN = "datafusion.optimizer.enable_round_robin_repartition";

describe("the Spark settings of a session", () => {
  const fixture = useCluster(localKind);

  it("put tables and checkpoints in the workspace, and take the time zone from TZ", async () => {
    const client = await fixture.client((await fixture.profile({ env: { TZ: "Asia/Tokyo" } })).remote);
    const workspace = fileURLToPath(fixture.cluster.workspaceUri);

    expect(await client.run(EPOCH)).toBe("1970-01-01 09:00:00");
    const [rows, location] = await client.run(`
      spark.sql("CREATE TABLE t (id int) USING delta")
      spark.sql("INSERT INTO t VALUES (1), (2)")
      spark.table("t").count(), spark.sql("DESCRIBE EXTENDED t").where("col_name = 'Location'").first()[1]
    `);
    expect([rows, location]).toEqual([2, expect.stringContaining(`${workspace}/warehouse/`)]);
    expect(await client.run("kept = spark.range(3).checkpoint(); kept.count()")).toBe(3);
    expect(fs.readdirSync(`${workspace}/checkpoints`)).toHaveLength(1);

    await client.run("spark.stop()");
    await fixture.reclaimed();
    await client.run("spark = connect(remote)");
    expect(await client.run(`spark.read.format("delta").load(${JSON.stringify(location)}).count()`)).toBe(2);
  });

  it("apply to each session, and give way to its own code, after a restart of the gateway too", async () => {
    const odd = `it's "odd" \\ ünï\n`;
    const sparkConf = { "spark.sql.session.timeZone": "Europe/Paris", "spark.app.odd": odd };
    const profile = await fixture.profile({ env: { TZ: "Asia/Tokyo" }, sparkConf, endpointLimit: 3 });
    const client = await fixture.client(profile.remote);

    expect(await client.run(`spark.conf.get("spark.app.odd"), ${EPOCH}`)).toEqual([odd, "1970-01-01 01:00:00"]);
    await client.run(`
      from pyspark.sql import SparkSession
      spark = SparkSession.builder.remote(remote).config("spark.sql.session.timeZone", "America/Lima").create()
    `);
    expect(await client.run(EPOCH)).toBe("1969-12-31 19:00:00");

    await localKind.killGateway(fixture.cluster);

    // As Spark 3 does, this client does not say that it has been here before.
    expect(await client.run(`spark.client._server_session_id = None; ${EPOCH}`)).toBe("1969-12-31 19:00:00");
    expect(await client.run(`spark = connect(remote); ${EPOCH}`)).toBe("1970-01-01 01:00:00");
  });

  it("keep rows in order from the first sort on, unless the session asks for Sail's own way", async () => {
    const env = { SAIL_EXECUTION__DEFAULT_PARALLELISM: "4" };
    const client = await fixture.client((await fixture.profile({ env, endpointLimit: 9 })).remote);
    const isDealtOut = `"RoundRobin" in spark.range(200000).select(F.rand(1))._explain_string()`;
    const keys = "spark.range(200000).select(F.md5(F.col('id').cast('string')).alias('k'))";
    const sorts = [
      "spark.sql('SELECT md5(cast(id AS string)) k FROM range(200000) ORDER BY k')",
      `${keys}.orderBy('k').withColumn('n', F.length('k')).where('n > 0')`,
      `${keys}.orderBy('k').createTempView('v') or spark.table('v').select(F.upper('k').alias('k'))`,
    ];

    for (const sort of sorts) {
      expect(await client.run(`spark = connect(remote); ${keys}.count(); ${isDealtOut}`)).toBe(true);
      const outcome = await client.run(`k = (${sort}).toArrow()["k"].to_pylist(); k == sorted(k), ${isDealtOut}`);
      expect([sort, outcome]).toEqual([sort, [true, false]]);
    }

    await client.run(`spark = connect(remote); spark.conf.set("${ROUND_ROBIN}", "true"); ${sorts[0]}.first()`);
    expect(await client.run(isDealtOut)).toBe(true);
  });

  it("fail a session with the cause if Sail refuses one", async () => {
    const sparkConf = { "spark.sql.fromJsonForceNullableSchema": "false" };
    const client = await fixture.client((await fixture.profile({ sparkConf })).remote);

    expect(await client.failure(ONE)).toMatch(/sparkConf: .*fromJsonForceNullableSchema.*\[session\.bad_setting\]/s);
  });

  for (const [name, said] of [
    ["spark.master", /the profile decides/],
    ["spark.hadoop.fs.s3a.secret.key", /holds a credential/],
    ["spark.sql.ansi.enabled=false", /name and the value apart/],
  ]) {
    it(`cannot be called ${name}`, async () => {
      const error = await failureOf(fixture.profile({ sparkConf: { [name]: "hush-hush" } }));

      expect([error.field, error.message]).toEqual([expect.stringMatching(/^sparkConf/), expect.stringMatching(said)]);
      expect(error.message).not.toContain("hush-hush");
    });
  }
});
