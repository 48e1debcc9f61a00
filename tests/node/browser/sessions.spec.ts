import { expect } from "@playwright/test";
import { buildEmbeddingUrl, startDevServer } from "../support/dev-server.ts";
import { test } from "../support/fixtures.ts";
import { clickControl, expectMainText, signIn } from "../support/portal.ts";
import { Workspace } from "../support/workspace.ts";

// The printed link is single-use, so each test starts a dedicated server.
test.describe("the link that `hookyard dev` prints", () => {
  test("signs in after a link preview has fetched it", async ({ page }) => {
    await using server = await startDevServer();
    const preview = await fetch(server.portalLink);
    expect(await preview.text()).toContain("Open the portal");

    await page.goto(server.portalLink);
    await clickControl(page, "Open the portal");
    await expect(page).toHaveTitle("Endpoints · Ledgerly");
  });

  test("is rejected on its second use", async ({ page }) => {
    await using server = await startDevServer();
    await page.goto(server.portalLink);
    await clickControl(page, "Open the portal");
    await page.waitForURL(/endpoints$/);

    await page.goto(server.portalLink);
    await expectMainText(page, "This link no longer works");
  });
});

test("signing out ends the session", async ({ page, workspace }) => {
  await signIn(page, workspace);
  await clickControl(page, "Sign out");
  await page.goto("endpoints");
  await expectMainText(page, "You are signed out");
});

test("a user can sign out from the error page of a used link", async ({
  page,
  workspace,
}) => {
  const portalLink = await workspace.createPortalLink();
  await page.goto(portalLink);
  await clickControl(page, "Open the portal");
  await page.waitForURL(/endpoints$/);
  await page.goto(portalLink);

  await clickControl(page, "Sign out");
  await page.goto("endpoints");
  await expectMainText(page, "You are signed out");
});

test.describe("a session with a read-only token", () => {
  let tokenId: string;

  test.beforeEach(async ({ page, workspace }) => {
    const { id, token } = await workspace.createToken({ access: "READ_ONLY" });
    tokenId = id;
    await signIn(page, workspace, token);
  });

  test("has navigation links to permitted pages only", async ({ page }) => {
    const links = page.getByRole("navigation").getByRole("link");
    await expect(links).toHaveText(["Workflows", "Event catalog"]);
  });

  for (const path of ["endpoints", "events", "audit", "workflows/new"]) {
    test(`is denied access to /portal/${path}`, async ({ page }) => {
      await page.goto(path);
      await expectMainText(page, "Permission denied");
    });
  }

  test("ends when the token is revoked", async ({ page, workspace }) => {
    await workspace.revokeToken(tokenId);
    await page.goto("workflows");
    await expectMainText(page, "You are signed out");
  });
});

test("a form is rejected after another tab signs in to a different workspace", async ({
  page,
  context,
  server,
  workspace,
}) => {
  await signIn(page, workspace);
  await clickControl(page, "Add an endpoint");

  const otherWorkspace = await Workspace.create(server.url, "Other");
  const otherTab = await context.newPage();
  await signIn(otherTab, otherWorkspace);

  await page.getByLabel("URL").fill("https://acme.example/hooks");
  await clickControl(page, "Add the endpoint");
  await expectMainText(page, "you have since opened another workspace");
});

test("a cross-origin form submission is rejected", async ({
  page,
  context,
  server,
  workspace,
}) => {
  const endpointId = await workspace.createEndpoint({
    url: "https://acme.example/hooks",
  });
  await signIn(page, workspace);

  const deleteUrl = `${server.url}/portal/endpoints/${endpointId}/delete`;
  const crossOriginPage = await context.newPage();
  await crossOriginPage.goto(server.untrustedOrigin);
  await crossOriginPage.setContent(
    `<form method="post" action="${deleteUrl}"><button>Submit</button>`,
  );
  await clickControl(crossOriginPage, "Submit");
  await expectMainText(crossOriginPage, "sent from the portal itself");

  await page.reload();
  await expectMainText(page, "acme.example");
});

test.describe("in an iframe", () => {
  test("the portal works on a trusted origin", async ({
    context,
    server,
    workspace,
  }) => {
    const portalLink = await workspace.createPortalLink();
    const page = await context.newPage();
    await page.goto(buildEmbeddingUrl(server.trustedOrigin, portalLink));

    const frame = page.frameLocator("iframe");
    await frame.getByRole("link", { name: "Add an endpoint" }).click();
    await frame.getByLabel("URL").fill("https://acme.example/hooks");
    await frame.getByRole("button", { name: "Add the endpoint" }).click();
    await expect(frame.getByRole("status").first()).toContainText("whsec_");
  });

  test("an untrusted origin is blocked before it consumes the link", async ({
    context,
    server,
    workspace,
  }) => {
    const portalLink = await workspace.createPortalLink();
    // The `page` fixture would fail on the expected policy violation.
    const page = await context.newPage();
    const policyViolation = page.waitForEvent("console", (message) =>
      message.text().includes("frame-ancestors"),
    );
    await page.goto(buildEmbeddingUrl(server.untrustedOrigin, portalLink));
    await policyViolation;

    await page.goto(buildEmbeddingUrl(server.trustedOrigin, portalLink));
    const frame = page.frameLocator("iframe");
    await expect(
      frame.getByRole("link", { name: "Add an endpoint" }),
    ).toBeVisible();
  });
});
