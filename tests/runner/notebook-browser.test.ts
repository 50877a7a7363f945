import { expect } from "expect";
import { ControlPlane } from "../../sdk/nodejs";
import { waitFor } from "../rig/support/wait";
import { baseNameOf, kubectl, s3 } from "../support/cloud";
import { deleteAll, places } from "../support/places";
import { launchBrowser } from "./browser";

const QUERY = `f"{__import__('os').environ['WHO']} counts {spark.sql('SELECT sum(id) FROM range(1000)').first()[0]}"`;
const ANSWER = "profile counts 499500";

describe("a notebook in a browser", function () {
  this.timeout(300_000);
  const plane = new ControlPlane();
  let browser;

  before(async function () {
    this.timeout(900_000);
    browser = await launchBrowser();
  });
  after(() => browser?.close());

  /** Starts the notebook, and hands its page to `work` in a browser that has never seen it. */
  async function visit({ id }, work) {
    await plane.startNotebook(id);
    const { url, close } = await plane.openNotebook(id);
    const context = await browser.newContext();
    context.setDefaultTimeout(60_000);
    const failures = [];
    context.on("requestfailed", (request) => failures.push(`${request.failure().errorText} ${request.url()}`));
    context.on(
      "response",
      (response) => response.status() >= 400 && failures.push(`${response.status()} ${response.url()}`),
    );
    try {
      await work(await context.newPage(), url);
    } catch (cause) {
      throw new Error([cause.message, "Failed requests:", ...failures.slice(0, 10)].join("\n"), { cause });
    } finally {
      await context.close();
      await close();
    }
  }

  async function editors(page, url) {
    await page.goto(url);
    const link = await page.getByRole("link", { name: "notebook.py" }).first().getAttribute("href");
    await page.goto(new URL(link, url).href);
    const cells = page.locator(".marimo-cell .cm-content");
    await cells.nth(1).waitFor();
    return cells;
  }

  /** Replaces a cell's code, runs it, and waits until marimo has written it to the notebook's file. */
  async function runIn(page, cell, code) {
    const written = page.waitForResponse(
      (response) =>
        response.url().includes("/kernel/save") && response.request().postData().includes(JSON.stringify(code)),
    );
    await cell.click();
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.insertText(code);
    await page.keyboard.press("ControlOrMeta+Enter");
    await written;
  }

  for (const place of places) {
    describe(`on ${place.title}`, () => {
      let cluster, profile, notebook;

      before(async () => {
        cluster = await plane.createCluster(place.inputs());
        profile = await plane.createWorkloadConfig({ clusterId: cluster.id, name: "lab", env: { WHO: "profile" } });
        notebook = await plane.createNotebook({ clusterId: cluster.id, name: "scratch", profileId: profile.id });
      });
      after(async () => {
        if (notebook) await plane.stopNotebook(notebook.id);
        if (cluster) await deleteAll(plane, cluster.id);
      });

      it("asks for its token, runs a Spark query, stops, and starts again with its contents", async () => {
        await visit(notebook, async (page, url) => {
          const refused = await page.request.get(new URL("/api/status", url).href, { maxRedirects: 0 });
          expect(refused.status()).toBe(401);
          await runIn(page, (await editors(page, url)).nth(1), QUERY);
          await page.getByText(ANSWER).first().waitFor();
        });
        expect((await plane.stopNotebook(notebook.id)).state).toBe("stopped");
        await visit(notebook, async (page, url) => {
          expect(await (await editors(page, url)).nth(1).innerText()).toContain("range(1000)");
        });
      });

      if (place.title.includes("EKS")) {
        it("keeps its contents when its pod is lost", async () => {
          await visit(notebook, async (page, url) =>
            runIn(page, (await editors(page, url)).nth(1), "'before the loss'"),
          );
          await waitFor("the change to reach the workspace", async () => (await stored()).includes("before the loss"));
          kubectl(`delete pods --all -n ${baseNameOf(profile)} --force --grace-period=0`);
          await waitFor(
            "the loss to be seen",
            async () => (await plane.getNotebookStatus(notebook.id)).state === "stopped",
            90_000,
          );
          await visit(notebook, async (page, url) => {
            expect(await (await editors(page, url)).nth(1).innerText()).toContain("before the loss");
          });
        });
      }

      async function stored() {
        const [, Bucket, prefix] = /^s3:\/\/([^/]+)\/?(.*)$/.exec(`${cluster.workspaceUri}/`);
        const Key = `${prefix}notebooks/${notebook.id.split(/[:/]/).at(-1)}/notebook.py`;
        return (await s3.getObject({ Bucket, Key })).Body.transformToString();
      }
    });
  }
});
