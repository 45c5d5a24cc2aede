from playwright.sync_api import expect


def test_the_api_page_loads_nothing_from_elsewhere(project, host, browser):
    server = host(project())
    with browser.new_context() as context:
        page, elsewhere = context.new_page(), []
        context.route(
            lambda url: not url.startswith(server.url),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        page.goto(f"{server.url}/docs")

        expect(page.get_by_text("Get Me", exact=True)).to_be_visible()
        assert elsewhere == []
