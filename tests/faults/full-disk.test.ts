// cuts.test.ts fails each write of a local cluster in turn. Here the kernel does it, on a small file system.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { expect } from "expect";
import { gatewaysOf, killLocalGateway } from "../gateway/support/local-cluster";
import { expectSettled, HookStack } from "../support/hooks";
import { failureOf, localCluster } from "../support/clusters";
import { scratchFolder } from "../support/setup";
import { withoutRig } from "./parts/declare";
import { faultSuite } from "./support/seed";

const MOUNT = 'mount -t tmpfs -o size=1m,nr_inodes=200 tmpfs "$0" && echo mounted && cat';
const inNamespace = (dir) => ["unshare", ["--map-root-user", "--mount", "sh", "-c", MOUNT, dir]];

/** Each takes all that is left of one thing, with files in `dir`. */
const FILLERS = {
  space: (dir) => fs.writeFileSync(path.join(dir, "all"), Buffer.alloc(2 * 1024 * 1024)),
  inodes: (dir) => Array.from({ length: 200 }, (_, at) => fs.writeFileSync(path.join(dir, String(at)), "")),
};

// It takes Linux, and the right to make a user namespace.
if (spawnSync(...inNamespace(scratchFolder()), { input: "" }).status === 0) {
  faultSuite("a local cluster on a disk", () => {
    withoutRig();
    let holder, disk;

    before(async () => {
      const dir = scratchFolder("disk");
      holder = spawn(...inNamespace(dir));
      await once(holder.stdout, "data");
      disk = `/proc/${holder.pid}/root${dir}`;
    });
    after(() => holder.stdin.end());

    for (const [what, fill] of Object.entries(FILLERS)) {
      it(`that runs out of ${what} says so, keeps what it had, and goes on once there is room`, async () => {
        const [stack, dir, ballast] = [new HookStack(), path.join(disk, what), path.join(disk, "ballast")];
        const script = path.join(scratchFolder(), "job.py");
        fs.writeFileSync(script, "print(1)");
        const cluster = await stack.cluster(localCluster({ local: { dir } }));
        try {
          const clusterId = cluster.id;
          const etl = await stack.profile("etl", { clusterId, env: { KEY: "first" } });
          const [job, second] = [stack.declare("job", "job"), stack.declare("cluster", "second")];
          const changes = [
            () => etl.edit({ env: { KEY: "second" } }),
            () => job.up({ clusterId, profileId: etl.id, script }),
            () => second.up(localCluster({ name: "second", local: { dir } })),
          ];
          fs.mkdirSync(ballast);
          expect(() => fill(ballast)).toThrow("ENOSPC");

          for (const change of changes) {
            expect((await failureOf(change())).message).toMatch(/ENOSPC.*free space.*\[local\.storage_failed\]/);
          }
          await expectSettled(cluster, etl);
          await killLocalGateway(cluster);
          await cluster.refresh();
          expect((await failureOf(cluster.up())).message).toMatch(/ENOSPC.*free space.*\[local\.storage_failed\]/);

          fs.rmSync(ballast, { recursive: true });
          await cluster.up();
          for (const change of changes) await change();
          await expectSettled(cluster, etl, job, second);
          expect([etl.state.env, gatewaysOf(cluster).length]).toEqual([{ KEY: "second" }, 1]);
        } finally {
          fs.rmSync(ballast, { recursive: true, force: true });
          await stack.destroy();
        }
        expect(fs.readdirSync(dir)).toEqual([]);
      });
    }
  });
}
