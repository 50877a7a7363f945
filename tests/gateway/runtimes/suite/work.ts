import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { expect } from "expect";
import { shopPackage } from "../../../runner/packages";
import { ONE } from "../../support/fixture";

const inEngine = (expression: string) => `spark.range(1).select(F.udf(lambda _: ${expression})("id")).first()[0]`;

export function workSuite(fixture) {
  it("starts nothing until the first call, shows the steps of the start, and reclaims all on stop", async () => {
    const profile = await fixture.profile();
    await fixture.plane.updateWorkloadConfig(profile.id, { env: { TZ: "UTC" } });
    const client = await fixture.client(profile.remote);
    expect(await fixture.engines()).toEqual([]);

    expect(await client.run("spark.range(100).agg(F.sum('id')).first()[0]")).toBe(4950);

    const [session] = await fixture.sessions(profile);
    expect(session).toMatchObject({ state: "running", id: await client.run("spark.session_id") });
    expect(session.steps.map(({ step }) => step).join()).toMatch(/^requested,.+,running$/);
    expect(session.steps.every(({ seconds }) => seconds >= 0)).toBe(true);
    expect(await fixture.engines()).toEqual([session.runtime]);
    const references = await fixture.plane.getWorkloadConfigReferences(profile.id);
    expect(references).toMatchObject([{ type: "Runtime", id: session.runtime }]);

    await client.run("spark.stop()");
    await fixture.reclaimed();
    expect(await fixture.sessions(profile, { ended: true })).toMatchObject([{ ending: { code: "session.released" } }]);
  });

  it("starts nothing for a client that stops or exits without having done anything", async () => {
    const profile = await fixture.profile();
    const client = await fixture.client(profile.remote);

    await client.run("spark.stop(); spark = connect(remote)");
    await client.exit();

    expect(await fixture.sessions(profile, { ended: true })).toEqual([]);
    expect(client.output).toBe("");
  });

  it("passes Sail's own errors on as they are", async () => {
    const client = await fixture.connected((await fixture.profile()).remote);

    expect(await client.failure("spark.sql('select nope').collect()")).toMatch(/^AnalysisException: .*nope/);
    expect(await client.run(ONE)).toBe(1);
  });

  it("passes on an error that reads like a lost worker's when no worker is lost", async () => {
    const client = await fixture.client((await fixture.profile({ executionMode: "cluster" })).remote);

    const message = await client.failure("spark.range(1).select(F.raise_error('Connection refused')).collect()");

    expect(message).toMatch(/Connection refused/);
    expect(await client.run(ONE)).toBe(1);
  });

  it("uploads and collects 100 MB several times on one connection", async () => {
    const client = await fixture.client((await fixture.profile()).remote);

    const results = await client.run(`
      import numpy, pyarrow
      table = pyarrow.table({"n": numpy.arange(12_500_000)})
      # NumPy sorts many times faster than Arrow.
      in_order = lambda column: pyarrow.chunked_array([numpy.sort(column.to_numpy())])
      [in_order(spark.createDataFrame(table).toArrow()["n"]).equals(table["n"]) for _ in range(3)]
    `);

    expect(results).toEqual([true, true, true]);
  });

  it("gives the engine each character of a literal and of a JSON template", async () => {
    const odd = `a$$b $(HOME) \${HOME} "double" 'single' \\ \`x\`\nsecond line ünï 🚢`;
    const template = { odd, list: [1, null, false] };
    const profile = await fixture.profile({ env: { ODD: odd, EMPTY: "", DOCUMENT: { json: template } } });
    const client = await fixture.client(profile.remote);

    const text = await client.run(inEngine("__import__('json').dumps(dict(os.environ))"));

    const env = JSON.parse(text);
    expect([env.ODD, env.EMPTY, JSON.parse(env.DOCUMENT)]).toEqual([odd, "", template]);
  });

  it("has only the new version of a library, on workers too, after its pin is moved", async () => {
    const profile = await fixture.profile({ executionMode: "cluster", libraries: { pypi: ["iniconfig==2.0.0"] } });
    const client = await fixture.client(profile.remote);
    const versions = inEngine(
      "' '.join(d.version for d in __import__('importlib.metadata').metadata.distributions(name='iniconfig'))",
    );
    expect(await client.run(versions)).toBe("2.0.0");
    await client.run("spark.stop()");

    const libraries = { requirements: "# pinned\r\niniconfig==2.1.0 ; python_version >= '3.8'\r\n" };
    await fixture.plane.updateWorkloadConfig(profile.id, { libraries });

    expect(await client.run(`spark = connect(remote)\n${versions}`)).toBe("2.1.0");
  });

  it("runs the new code of a package on this machine after an edit", async () => {
    const { folder, setPrice } = shopPackage();
    setPrice(1);
    const profile = await fixture.profile({ libraries: { pypi: [`shop @ ${pathToFileURL(folder).href}`] } });
    const client = await fixture.client(profile.remote);
    const price = inEngine("__import__('shop').PRICE");
    expect(await client.run(price)).toBe("1");
    await client.run("spark.stop()");

    setPrice(2);

    expect(await client.run(`spark = connect(remote)\n${price}`)).toBe("2");
  });

  // OneLake is left out, because its host cannot be set to a loopback address.
  it("sets up each kind of catalog, and the default one", async () => {
    const closed = "http://127.0.0.1:9";
    const catalogs = [
      { type: "memory", name: "true" },
      { type: "glue", name: "glue", region: "us-east-1", catalogId: "123456789012" },
      { type: "iceberg-rest", name: "rest", uri: closed, warehouse: 'a "b", {c}\\ \n\x7f ü', prefix: "p" },
      { type: "unity", name: "unity", uri: closed, warehouse: "main" },
      { type: "hive-metastore", name: "hive", uris: ["thrift://127.0.0.1:9"] },
    ];
    const client = await fixture.client((await fixture.profile({ catalogs, defaultCatalog: "true" })).remote);

    const names = await client.run("sorted(catalog.name for catalog in spark.catalog.listCatalogs())");

    expect(names).toEqual(expect.arrayContaining(catalogs.map(({ name }) => name)));
    expect(await client.run("spark.catalog.currentCatalog()")).toBe("true");
  });

  it("runs wide shuffles on two workers, also after they have idled out", async () => {
    const env = { SAIL_CLUSTER__WORKER_MAX_IDLE_TIME_SECS: "2", SAIL_EXECUTION__DEFAULT_PARALLELISM: "64" };
    const profile = await fixture.profile({ executionMode: "cluster", worker: { maxNodes: 2 }, env });
    const client = await fixture.client(profile.remote);
    const shuffles = `[
      spark.range(10_000).repartition(200).agg(F.sum("id")).first()[0],
      spark.range(10_000).groupBy(F.col("id") % 5000).count().count(),
    ]`;
    expect(await client.run(shuffles)).toEqual([49_995_000, 5000]);

    await sleep(3500);

    expect(await client.run(shuffles)).toEqual([49_995_000, 5000]);
  });
}
