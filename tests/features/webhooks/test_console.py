from playwright.sync_api import expect

from tests.browser.checks import faults_of


def test_an_admin_sees_a_failing_delivery_and_sends_it_again(project, host, app, visit):
    server, app.status = host(project(), webhooks=[app.setting()]), 500
    server.generate(runId="r")
    console = visit(server, "webhooks")

    console.sees("It answered 500.")
    expect(console.page.locator(".item-main")).to_have_text("run.completedBeing tried")
    assert faults_of(console) == []
    console.click("Send now")
    console.sees("It is being sent.")
    assert server.json("GET", "/api/audit?action=delivery.resend")["items"]

    app.status = 200
    console.sees("No deliveries to show")
