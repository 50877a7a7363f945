import { expect } from "expect";
import { awsCalls, resetLogs } from "../rig/control";
import { ACCOUNT, CLUSTER, REGION } from "../rig/names";
import { writesSoFar } from "../support/cloud";
import { CHECKOUT, run } from "../support/pulumi";

describe("scripts/test-on-aws", () => {
  const named = { "--account": ACCOUNT, "--region": REGION, "--cluster": CLUSTER };

  /** It has the rig's endpoints and dummy credentials, but cannot tell that they are a rig's. */
  function testOnAws(options, more = {}) {
    expect(process.env.AWS_ENDPOINT_URL).toMatch(/^http:\/\/127\.0\.0\.1:/);
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("RIG_")));
    const args = Object.entries({ "--image-mirror": process.env.RIG_REGISTRY, ...options });
    return run(`${CHECKOUT}/scripts/test-on-aws`, args.filter(([, value]) => value !== undefined).flat(), {
      env: { ...env, ...more },
    });
  }

  beforeEach(() => resetLogs());

  for (const option of Object.keys(named)) {
    it(`refuses to start without ${option}, whatever the shell has set`, async () => {
      const left = { ON_AWS_ACCOUNT: ACCOUNT, ON_AWS_REGION: REGION, ON_AWS_CLUSTER: CLUSTER };
      for (const value of [undefined, ""]) {
        const { code, output } = await testOnAws({ ...named, [option]: value }, left);
        expect([code, output.split("\n")[0]]).toEqual([2, expect.stringContaining(option)]);
      }
      expect(await awsCalls()).toEqual([]);
    });
  }

  it("writes nothing with the credentials of another account", async () => {
    const { code, output } = await testOnAws({ ...named, "--account": "210987654321" });

    expect([code, output]).toEqual([2, expect.stringContaining(`for the account ${ACCOUNT}, not 210987654321`)]);
    expect(await writesSoFar()).toEqual([]);
  });

  it("runs the lifecycle suite on the cluster that it is given, and there alone", async () => {
    const { code, output } = await testOnAws({ ...named, "--grep": "creates, lists, describes, updates and deletes" });

    expect([code, output]).toEqual([0, expect.stringMatching(/on an EKS cluster.*\b1 passing/s)]);
    expect(await writesSoFar()).toEqual(expect.arrayContaining(["iam:CreateRole", "iam:DeleteRole"]));
  });
});
