import { expect } from "expect";
import { DeclaredCluster } from "../../provider/yaml/cluster-checks";
import { checkInputs } from "../../provider/schema/check";
import { descriptions } from "../../provider/resources";
import { Hooks } from "../../provider/pulumi/hooks";

const context = { baseDir: "/project", homeDir: "/home/me" };
const EKS = { eks: { clusterName: "data" } };
const CP312 = "s3://libs/fast-1.0-cp312-cp312-manylinux_2_28_x86_64.whl";
const GIT = "shop @ git+https://example.com/shop.git@v1";
const image = "ghcr.io/acme/sail:py3.12";

/** The problems of a profile and of a job on it, by themselves and then beside their cluster. */
function problemsOn(clusterInputs, profile, job?) {
  const cluster = new DeclaredCluster(clusterInputs);
  const clusterId = cluster.idOf("profile", "p").replace(/\/profile\/.*/, "");
  const add = (kind, given) => {
    const { inputs, problems } = checkInputs(descriptions[kind], { name: "p", clusterId, ...given }, context);
    return problems.length > 0 ? problems : cluster.add(kind, "p", inputs);
  };
  const problems = [...add("profile", profile)];
  if (job) problems.push(...add("job", { profileId: cluster.idOf("profile", "p"), ...job }));
  return problems.map(({ field, problem, fix }) => `${field}: ${problem} ${fix}`).join("\n");
}

describe("a wheel for one version of Python", () => {
  const libraries = { files: [CP312] };
  const job = { libraries, wheel: { path: CP312, entryPoint: "fast" } };

  it("is accepted where the runtime may have that version", () => {
    expect(problemsOn(EKS, { libraries, image }, job)).toBe("");
    for (const python of ["3.12", "3.12.4", "python3.12", "/opt/env/bin/python"]) {
      expect(problemsOn({ local: { python } }, { libraries }, job)).toBe("");
    }
  });

  it("is refused where the runtime has another", () => {
    expect(problemsOn(EKS, { libraries })).toMatch(/^libraries\.files: .*not built for Python 3\.14.*an image/);
    expect(problemsOn(EKS, {}, job)).toMatch(/^libraries\.files: .*3\.14.*\nwheel\.path: .*3\.14/);
    expect(problemsOn({ local: {} }, { libraries, image })).toMatch(/not built for Python 3\.14.*local\.python/);
    expect(problemsOn({ local: { python: "3.11" } }, { libraries })).toMatch(/not built for Python 3\.11/);
  });

  it("is refused everywhere if Sail does not run on that version", () => {
    expect(problemsOn(EKS, { image, libraries: { files: [CP312.replaceAll("312", "39")] } })).toMatch(/3\.10 or later/);
  });
});

describe("a library's source", () => {
  it("is refused on the default image if it takes git or a local path", () => {
    expect(problemsOn(EKS, { libraries: { pypi: [GIT] } })).toMatch(/^libraries\.pypi: .*"shop" takes git/);
    expect(problemsOn(EKS, {}, { sql: "select 1", libraries: { requirements: `six\r\n${GIT} # ours\r\n` } })).toMatch(
      /^libraries\.requirements: .*"shop" takes git/,
    );
    expect(problemsOn(EKS, { libraries: { pypi: ["shop @ file:///src/shop"] } })).toMatch(/"shop" is a local path/);
  });

  it("is accepted on a laptop, with a profile's own image, as an archive, or under a marker", () => {
    const libraries = { pypi: [GIT, "till @ file:///src/till"] };
    expect(problemsOn({ local: {} }, { libraries })).toBe("");
    expect(problemsOn(EKS, { libraries, image })).toBe("");
    const pypi = ["till @ https://example.com/till/v1.tar.gz", `${GIT} ; sys_platform == "darwin"`];
    expect(problemsOn(EKS, { libraries: { pypi } })).toBe("");
  });

  it("is refused everywhere if it is a relative path", () => {
    expect(problemsOn({ local: {} }, { libraries: { pypi: ["shop @ ./shop"] } })).toMatch(/relative path.*file:\/\/\//);
  });
});

describe("an older Sail", () => {
  const glue = { type: "glue", name: "lake", catalogId: "123456789012" };

  it("is refused if it cannot start", () => {
    expect(problemsOn(EKS, { sailVersion: "0.4.6" })).toMatch(/^sailVersion: Sail 0\.4\.6 cannot start/);
    expect(problemsOn(EKS, { sailVersion: "0.4.6", image: "acme/sail:1" })).toBe("");
    expect(problemsOn(EKS, { sailVersion: "0.6.6", catalogs: [glue] })).toMatch(/^catalogs\[0\]: .*0\.7\.0 or later/);
    expect(problemsOn({ local: {} }, { sailVersion: "0.6.6" }, { sql: "select 1", catalogs: [glue] })).toMatch(
      /^catalogs\[0\]: .*catalogId/,
    );
    expect(problemsOn(EKS, { sailVersion: "0.5.0" })).toBe("");
    expect(problemsOn(EKS, { sailVersion: "0.10.0", catalogs: [glue] })).toBe("");
  });

  it("gets a warning at preview, in an inline profile too", () => {
    const warningsAt = (kind, inputs) => {
      const lines = [];
      const hooks = new Hooks(kind, { aws: {}, waitMs: 0, progress: (line) => lines.push(line) });
      expect(hooks.check({ name: "p", clusterId: "local:/state:main-0123456789", ...inputs }).problems).toEqual([]);
      return lines.join("\n");
    };
    expect(warningsAt("profile", { sailVersion: "0.6.6" })).toMatch(/^Warning: sailVersion: Sail 0\.6\.6 is older/);
    expect(warningsAt("notebook", { profile: { sailVersion: "0.6.6" } })).toMatch(/^Warning: profile\.sailVersion: /);
    expect(warningsAt("profile", { sailVersion: "0.7.0" })).toBe("");
  });
});
