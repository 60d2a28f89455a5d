"""What a user can do with the review page, and see on it."""

_PLACE = """async (id) => {
    const main = document.querySelector("script[type=module]").src;
    return (await import(new URL("map/map.js", main))).placeOf(id);
}"""


class Tab:
    def __init__(self, page, server):
        self.page, self.server = page, server

    def expect(self, selector):
        from playwright.sync_api import expect

        return expect(self.page.locator(selector))

    def settled(self):
        """Once the queue of commands is empty."""
        self.page.wait_for_selector("body[data-busy=false]", state="attached")
        return self

    def begin(self, *keys):
        """Each is a key's name, or a tuple of text to type. Nothing is waited for."""
        for key in keys:
            if isinstance(key, tuple):
                self.page.keyboard.type(*key)
            else:
                self.page.keyboard.press(key)

    def press(self, *keys):
        """All are pressed before the server has answered the first, as by the quickest of users."""
        with self.server.held():
            self.begin(*keys)
        return self.settled()

    def reload(self):
        self.page.reload()
        return self.settled()

    def text(self, selector):
        return self.page.inner_text(selector)

    def ids(self, selector="#wall .tile"):
        return self.page.eval_on_selector_all(selector, "all => all.map(each => each.dataset.id)")

    def selected(self):
        return self.ids("#wall [aria-selected=true]")

    def rectangle(self, selector):
        return self.page.eval_on_selector(selector, "one => one.getBoundingClientRect().toJSON()")

    def point(self, id):
        """Where the map shows a clip."""
        self.page.wait_for_selector("#map[data-lit]:not([data-lit='0'])")
        return self.page.evaluate(_PLACE, id)

    def click(self, selector, *modifiers):
        self.page.click(selector, modifiers=modifiers)
        return self.settled()

    def drag(self, start, *path):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        for point in path:
            self.page.mouse.move(*point)
        self.page.mouse.up()
